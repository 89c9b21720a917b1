#include <llvm/Support/FormatVariadic.h>

#include "cli/findings.h"
#include "cli/observe_flags.h"
#include "cli/run_comparison.h"
#include "cli/run_mlir.h"
#include "object/code_object.h"
#include "support/file.h"
#include "support/mapped_file.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

// Else it is device code, for `launch`.
Result<bool> is_program(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  const std::string_view text = as_text(file.bytes());
  return is_mlir_file(path) || text.starts_with("#!") ||
         (is_elf(file.bytes()) && !is_amdgpu_elf(file.bytes()));
}

json::Object to_json(const RunDifference& difference) {
  json::Object object = cli::to_json(difference.diagnostic);
  if (difference.launch != 0) object["launch"] = difference.launch;
  if (const auto& element = difference.element) {
    object["buffer"] = as_utf8(element->buffer);
    if (!element->argument.empty()) object["argument"] = as_utf8(element->argument);
    if (!element->type.empty()) object["type"] = element->type;
    object["element"] = element->index;
    object["byte_offset"] = element->byte_offset;
    object["values"] = json::Array(element->values);
    object["count"] = element->count;
  }
  return object;
}

class Compare final : public Command {
 public:
  Description describe() override {
    return {
        "compare",
        "Run two programs on the emulator, and name the first launch, buffer and element at "
        "which they differ: wavekiln compare [OPTIONS] A B [-- ARGS...]",
        {{"A", "FILE", &runs_[0].name, "The original program, or a code object", required},
         {"B", "FILE", &runs_[1].name, "The edited one", required},
         {"--device", "ID", &device_, "emu:gfx942, ... (default: the code's own target)"},
         {"--type", "TYPE", &type_, "Of the buffers' elements: f32, f16, i8, ..."},
         {"--tolerance", "T", &tolerance_,
          "Let elements differ by T * max(1, |A's|) (default: they have the same bits)"},
         {"--stdin", "FILE", &input_file_, "What both read (default: nothing)"},
         {"--budget", "N", &flags_.budget, "Stop a kernel when one wave has run N instructions"},
         {"--json", "", &json_, "Print JSON"}},
        R"(Examples:
  wavekiln compare prog prog.new -- 1024 1024
  wavekiln compare a.hsaco b.hsaco --type f32 -- --grid 4 --block 64 --arg 'f32[256]:iota'

For code objects, ARGS are those of `launch`. The exit status is 1 if the runs differ.)",
        &arguments_,
        /*parses_its_own_options=*/false,
        /*needs_double_dash=*/true};
  }

  Result<> run() override {
    const ElementType* type = find_element_type(type_);
    if ((type == nullptr && !type_.empty()) || !(tolerance_ >= 0)) {
      return usage_error("--type is unknown, or --tolerance is below 0",
                         "use a type from i8, u8 and f16 up to i64, u64 and f64");
    }
    TRY(check_is_emulator(device_));
    const std::array commands{TRY(command_for(runs_[0].name)), TRY(command_for(runs_[1].name))};
    const std::string input = input_file_.empty() ? "" : TRY(read_file(input_file_));
    const std::array folders{TRY(TemporaryFolder::create()), TRY(TemporaryFolder::create())};
    checkers::Options options = TRY(flags_.parse());
    options.records = true;
    std::array<Finish, 2> finishes;
    for (const unsigned side : {0, 1}) {
      options.folder = runs_[side].folder = fs::absolute(folders[side] / "");
      options.put_in_environment();
      finishes[side] = TRY(run_captured(commands[side], input));
    }

    RunComparison comparison = TRY(compare_runs(runs_, type, tolerance_));
    if (comparison.launches == 0 && !comparison.difference) {
      return Diagnostic{finishes[0].status == 2 ? Status::invalid_argument : Status::kernel_fault,
                        "nothing-to-compare", "neither program launched a kernel on the emulator",
                        "give their arguments after --", finishes[0].errors};
    }
    return conclude(std::move(comparison), finishes);
  }

 private:
  [[nodiscard]] Result<Words> command_for(const std::string& name) const {
    const std::string path =
        fs::absolute(file_exists(name) ? name : find_program(name).value_or(name));
    Words command{fs::read_symlink("/proc/self/exe")};
    if (TRY(is_program(path))) {
      command.emplace_back("run");
      if (!device_.empty()) append(command, {"--device", device_});
      append(command, {"--", path});
    } else {
      append(command, {"launch", path, "--device", device_.empty() ? "emu" : device_});
    }
    append(command, arguments_);
    return command;
  }

  [[nodiscard]] Result<> conclude(RunComparison comparison,
                                  const std::array<Finish, 2>& finishes) const {
    std::optional<RunDifference>& difference = comparison.difference;
    if (!difference && finishes[0].status != finishes[1].status) {
      difference = {.diagnostic = {Status::kernel_fault, "runs-differ",
                                   cat("every launch agrees, but the programs end with status ",
                                       finishes[0].status, " and ", finishes[1].status),
                                   "compare their output and their host code"}};
    }
    for (const unsigned side : {0, 1}) {
      if (finishes[side].status == 0) continue;
      report(
          cat("wavekiln: ", quote(runs_[side].name), " ended with status ", finishes[side].status));
      if (!finishes[side].errors.empty()) report(trim(finishes[side].errors));
    }

    if (json_) {
      json::Array findings;
      if (difference) findings.push_back(to_json(*difference));
      print(llvm::formatv("{0:2}", json::Value(json::Object{{"findings", std::move(findings)},
                                                            {"launches", comparison.launches}}))
                .str());
    } else {
      print(difference ? difference->diagnostic.to_string()
                       : cat("the runs agree: every buffer is the same after ",
                             comparison.launches == 1
                                 ? "their launch"
                                 : cat("each of ", comparison.launches, " launches")));
    }
    return difference ? reported_failure() : Result<>();
  }

  std::array<RecordedRun, 2> runs_;
  std::string device_, type_, input_file_;
  double tolerance_ = 0;
  ObserveFlags flags_;
  bool json_ = false;
  Words arguments_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace wavekiln::cli
