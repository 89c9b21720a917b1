#include <algorithm>
#include <filesystem>

#include "cli/check_nvidia.h"
#include "cli/command.h"
#include "cli/examination_text.h"
#include "cli/sarif.h"
#include "cli/source_flags.h"
#include "diagnose/rule_names.h"
#include "edit/repair/assembled.h"
#include "edit/repair/repair.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Check final : public Command {
 public:
  Description describe() override {
    Description description{
        "check",
        "Say why the device code in a file would fail to load or to run",
        {{"FILE", "FILE", &input_,
          "A code object, bundle, object, archive, library or executable, assembly, or NVIDIA's "
          "code",
          required},
         {"--target", "ID", &target_,
          "The device: gfx942, gfx90a:xnack+, sm_90, ... (default: each target in the file)"},
         {"--kernel", "NAME", &question_.kernels, "Look up this kernel, and check only it"},
         {"--rocm", "VERSION", &rocm_, "The ROCm release that has to load it, such as 6.2"},
         {"--json", "", &wants_json_, "Print the findings as JSON"},
         {"--sarif", "FILE", &sarif_file_, "Also write them as SARIF"},
         {"--ignore", "RULE[:KERNEL]", &ignored_,
          "Leave this rule out, for all kernels or for one"},
         {"--baseline", "FILE", &baseline_, "Leave out the findings that an earlier --json listed"},
         {"--fix", "", &wants_fix_, "Put the missing waits and wait states into assembly"},
         {"-o,--output", "FILE", &output_, "Where --fix writes"}},
        R"(Examples:
  wavekiln check kernel.hsaco --target gfx942 --kernel saxpy
  wavekiln check prog --rocm 6.1
  wavekiln check librocrand.so --json > known.json
  wavekiln check librocrand.so --baseline known.json --sarif new.sarif
  wavekiln check kernel.s --fix -o fixed.s

The exit status is 1 if any finding is an error.)"};
    source_flags_.describe(description.options);
    return description;
  }

  Result<> run() override {
    TRY(parse_options());
    const Result<Examination> examination = is_assembly() ? examine_assembly() : examine_file();
    const Examination shown =
        examination ? examination.value() : Examination{.findings = {{examination.error()}}};
    if (!sarif_file_.empty())
      TRY(write_file(sarif_file_, as_bytes(as_sarif(findings_as_json(shown), input_))));
    if (wants_json_) print_as_json(shown);
    if (!examination) return examination.error();
    if (!wants_json_) print_as_text(shown);
    if (std::ranges::any_of(shown.findings, &Finding::is_error)) return reported_failure();
    return {};
  }

 private:
  [[nodiscard]] bool is_assembly() const {
    const std::string extension = std::filesystem::path(input_).extension();
    return extension == ".s" || extension == ".S" || extension == ".asm";
  }

  [[nodiscard]] Result<> protect(std::span<const std::string> files) const {
    return refuse_to_overwrite(files, std::array{output_, sarif_file_});
  }

  Result<> parse_options() {
    source_options_ = {target_, TRY(source_flags_.for_clang())};
    if (!is_assembly() && (wants_fix_ || !source_options_.flags.empty())) {
      return usage_error(cat("--fix, -I, -D and -Wa are for assembly, and ", quote(input_),
                             " is no .s or .S file"),
                         "list the code with `wavekiln disasm`, and give that");
    }
    if (wants_fix_ == output_.empty())
      return wants_fix_ ? needs_other_option("--fix", "-o FILE")
                        : needs_other_option("-o", "--fix");
    TRY(protect(std::array{input_}));
    TRY(question_.known.ignore(ignored_, static_rule_names));
    if (!baseline_.empty()) {
      TRY(protect(std::array{baseline_}));
      TRY(question_.known.add_baseline(TRY(read_file(baseline_)), baseline_));
    }
    if (!rocm_.empty()) question_.rocm = TRY(RocmRelease::parse(rocm_));
    if (target_.empty()) return {};
    switch (vendor_of(target_)) {
      case Vendor::amd: question_.device = TRY(TargetId::parse(target_)).as_device(); break;
      case Vendor::nvidia: nvidia_device_ = TRY(NvidiaTarget::parse(target_)); break;
      case Vendor::spirv: return usage_error("SPIR-V cannot be checked here", "use spirv-val");
    }
    return {};
  }

  // With --fix, the findings are those that remain.
  [[nodiscard]] Result<Examination> examine_assembly() const {
    Source source = TRY(read_source(input_));
    std::optional<Repaired> repaired;
    if (wants_fix_)
      repaired = TRY(repair(source, source_options_, question_.kernels, question_.known));
    if (repaired) source.contents = repaired->text;
    Assembled built = TRY(Assembled::build(source, source_options_));
    TRY(protect(built.dependencies));
    report(built.warnings);
    if (repaired) {
      TRY(write_file(output_, as_bytes(source.contents)));
      report(cat("inserted ", count_of(repaired->instructions, "instruction"), " into ",
                 quote(output_)));
      built.lines.files.front() = output_;
    }
    return examine(TRY(DeviceFile::holding(built.object.bytes, input_)), question_, &built.lines);
  }

  [[nodiscard]] Result<Examination> examine_file() const {
    const Result<DeviceFile> amd = DeviceFile::open(input_);
    if (amd && !nvidia_device_) return examine(amd.value(), question_);

    const MappedFile file = TRY(MappedFile::open(input_));
    const auto code = TRY(nvidia::code_in(file.bytes(), quote(input_)));
    if (code.empty() && !amd) return amd.error();
    if (!code.empty() && !question_.device && question_.rocm)
      return usage_error("--rocm says nothing about NVIDIA's code", "leave it out");
    if (!code.empty() && !question_.device) {
      Examination examination = examine_nvidia(code, input_, nvidia_device_, question_.kernels);
      leave_out_known(examination, question_.known);
      return examination;
    }
    const Diagnostic other_vendor{Status::no_code_for_device, "target-mismatch",
                                  cat(quote(input_), " has code for ", amd ? "AMD" : "NVIDIA",
                                      " GPUs, but the device is ", target_),
                                  cat("build it with --target ", target_)};
    return Examination{.findings = {{other_vendor}}};
  }

  std::string input_;
  std::string target_;
  std::string rocm_;
  bool wants_json_ = false;
  std::string sarif_file_;
  Words ignored_;
  std::string baseline_;
  bool wants_fix_ = false;
  std::string output_;
  SourceFlags source_flags_;

  Question question_;
  SourceOptions source_options_;
  std::optional<NvidiaTarget> nvidia_device_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace wavekiln::cli
