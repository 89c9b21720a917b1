#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "cli/check_nvidia.h"
#include "cli/command.h"
#include "cli/findings.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

void print_as_json(const Examination& examination) {
  llvm::json::Array findings;
  for (const Finding& finding : examination.findings) {
    llvm::json::Object json = to_json(finding.diagnostic);
    if (!finding.kernel.empty()) json["kernel"] = as_utf8(finding.kernel);
    if (!finding.target.empty()) json["target"] = finding.target;
    if (finding.address) json["address"] = *finding.address;
    findings.emplace_back(std::move(json));
  }
  const llvm::json::Value whole = llvm::json::Object{{"findings", std::move(findings)},
                                                     {"objects", examination.objects},
                                                     {"kernels", examination.kernels}};
  print(llvm::formatv("{0:2}", whole).str());
}

void print_as_text(const Examination& examination) {
  const auto count = [&](Severity severity) {
    return std::ranges::count(examination.findings, severity,
                              [](const Finding& finding) { return finding.diagnostic.severity; });
  };
  for (const Finding& finding : examination.findings) print(finding.diagnostic.to_string());
  print(cat(count_of(examination.kernels, "kernel"), " in ",
            count_of(examination.objects, "code object"), ": ",
            count_of(count(Severity::error), "error"), ", ",
            count_of(count(Severity::warning), "warning")));
}

class Check final : public Command {
 public:
  Description describe() override {
    return {"check",
            "Say why the device code in a file would fail to load or to run",
            {{"FILE", "FILE", &input_,
              "A code object, bundle, object, archive, library or executable, or NVIDIA's code",
              required},
             {"--target", "ID", &target_,
              "The device: gfx942, gfx90a:xnack+, sm_90, ... (default: each target in the file)"},
             {"--kernel", "NAME", &question_.kernels, "Look up this kernel, and check only it"},
             {"--rocm", "VERSION", &rocm_, "The ROCm release that has to load it, such as 6.2"},
             {"--json", "", &wants_json_, "Print the findings as JSON"}},
            R"(Examples:
  wavekiln check kernel.hsaco --target gfx942 --kernel saxpy
  wavekiln check prog --rocm 6.1
  wavekiln check librocrand.so --json

The exit status is 1 if any finding is an error.)"};
  }

  Result<> run() override {
    TRY(parse_options());
    const Result<Examination> examination = examine_file();
    if (!examination) {
      if (wants_json_) print_as_json({.findings = {{examination.error()}}});
      return examination.error();
    }
    wants_json_ ? print_as_json(examination.value()) : print_as_text(examination.value());
    if (std::ranges::any_of(examination->findings, &Finding::is_error)) return reported_failure();
    return {};
  }

 private:
  Result<> parse_options() {
    if (!rocm_.empty()) question_.rocm = TRY(RocmRelease::parse(rocm_));
    if (target_.empty()) return {};
    switch (vendor_of(target_)) {
      case Vendor::amd: question_.device = TRY(TargetId::parse(target_)).as_device(); break;
      case Vendor::nvidia: nvidia_device_ = TRY(NvidiaTarget::parse(target_)); break;
      case Vendor::spirv: return usage_error("SPIR-V cannot be checked here", "use spirv-val");
    }
    return {};
  }

  [[nodiscard]] Result<Examination> examine_file() const {
    const Result<DeviceFile> amd = DeviceFile::open(input_);
    if (amd && !nvidia_device_) return examine(amd.value(), question_);

    const MappedFile file = TRY(MappedFile::open(input_));
    const auto code = TRY(nvidia::code_in(file.bytes(), quote(input_)));
    if (code.empty() && !amd) return amd.error();
    if (!code.empty() && !question_.device && question_.rocm)
      return usage_error("--rocm says nothing about NVIDIA's code", "leave it out");
    if (!code.empty() && !question_.device)
      return examine_nvidia(code, input_, nvidia_device_, question_.kernels);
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

  Question question_;
  std::optional<NvidiaTarget> nvidia_device_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace wavekiln::cli
