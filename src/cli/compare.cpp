#include <llvm/Support/FormatVariadic.h>

#include <cmath>

#include "cli/code_changes.h"
#include "cli/difference_cause.h"
#include "cli/findings.h"
#include "cli/observe_flags.h"
#include "cli/profile_output.h"
#include "cli/run_comparison.h"
#include "cli/run_mlir.h"
#include "diagnose/finding.h"
#include "formats/object/code_object.h"
#include "observe/ledger.h"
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

json::Object finding_of(const RunDifference& difference) {
  json::Object object = to_json(difference.diagnostic);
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

Diagnostic incomplete(std::string message, std::string fix, std::string detail = "") {
  return {Status::kernel_fault, "runs-incomplete", std::move(message), std::move(fix),
          std::move(detail)};
}

// Launches that agree are not enough if the runs have stopped short, or have left some out.
Result<> check_is_whole(const RecordedRun& run, const Finish& finish) {
  const observe::Totals totals = TRY(observe::Totals::read(run.folder));
  const std::string fix = "run it with `wavekiln run --check`";
  if (!totals.gaps.empty())
    return incomplete(cat("in ", quote(run.name), ", ", totals.gaps[0]), fix);
  if (totals.refused != 0)
    return incomplete(cat(quote(run.name), " was refused a launch or a call"), fix, finish.errors);
  if (totals.finished != totals.queued)
    return incomplete(cat(quote(run.name), " ended before its kernels did"), fix);
  if (finish.status > 128)
    return incomplete(cat("both programs were ended by signal ", finish.status - 128), fix);
  return {};
}

class Compare final : public Command {
 public:
  Description describe() override {
    return {
        "compare",
        "Run two programs on the emulator, and name the first launch, element and instruction at "
        "which they differ: wavekiln compare [OPTIONS] A B [-- ARGS...]",
        {{"A", "FILE", &runs_[0].name, "The original program, or a code object", required},
         {"B", "FILE", &runs_[1].name, "The edited one", required},
         {"--device", "ID", &device_, "emu:gfx942, ... (default: each target whose code differs)"},
         {"--type", "TYPE", &type_, "Of elements whose own type is not known: f32, f16, i8, ..."},
         {"--tolerance", "T", &tolerance_,
          "Let floats differ by T * max(1, |A's|) (default: they have the same bits)"},
         {"--profile", "", &flags_.profile, "Also predict which is faster on a card, and why"},
         {"--cold", "", &flags_.cold, "Predict for data that is in no cache at first"},
         {"--stdin", "FILE", &input_file_, "What both read (default: nothing)"},
         {"--budget", "N", &flags_.budget, "Stop a kernel when one wave has run N instructions"},
         {"--no-cause", "", &skips_cause_, "Do not run them again to find the instruction"},
         {"--json", "", &json_, "Print JSON"}},
        R"(Examples:
  wavekiln compare prog prog.new -- 1024 1024
  wavekiln compare a.hsaco b.hsaco --type f32 -- --grid 4 --block 64 --arg 'f32[256]:iota'

For code objects, ARGS are those of `launch`. The exit status is 0 only if the runs agree.)",
        &arguments_,
        /*parses_its_own_options=*/false,
        /*needs_double_dash=*/true};
  }

  Result<> run() override {
    if ((find_element_type(type_) == nullptr && !type_.empty()) || tolerance_ < 0 ||
        !std::isfinite(tolerance_)) {
      return usage_error("--type is unknown, or --tolerance is out of range",
                         "use a type from i8, u8 and f16 up to i64, u64 and f64");
    }
    TRY(check_is_emulator(device_));
    observe::note_gap(observe::Options::from_environment().folder, "it started `compare`");
    const TemporaryFolder scratch = TRY(TemporaryFolder::create());
    for (const unsigned side : {0, 1})
      paths_[side] = TRY(locate(runs_[side].name, scratch / cat(side)));
    input_ = input_file_.empty() ? "" : TRY(read_file(input_file_));

    const CodeChanges changes = TRY(CodeChanges::between(paths_[0], paths_[1]));
    const Words devices = device_.empty() ? TRY(changes.emulators()) : Words{device_};
    if (!device_.empty()) TRY(changes.check_is_seen_by(device_));
    for (const std::string& device : devices) {
      TRY(compare_on(device));
      if (total_.difference) break;
    }
    if (!total_.difference) TRY(changes.check_was_run(total_.kernels));
    return conclude(devices);
  }

 private:
  // A pipe is copied, since each run has to open the file itself.
  static Result<std::string> locate(const std::string& name, const std::string& room) {
    const std::string path = file_exists(name) ? name : find_program(name).value_or(name);
    if (!is_stream(path)) return fs::absolute(path).string();
    OutputFile copy = TRY(OutputFile::create(room, 0700));
    TRY(copy.write(as_bytes(TRY(read_file(path)))));
    TRY(copy.finish());
    return room;
  }

  [[nodiscard]] Result<Words> command_for(const std::string& path,
                                          const std::string& device) const {
    Words command{fs::read_symlink("/proc/self/exe")};
    if (TRY(is_program(path))) {
      command.emplace_back("run");
      if (!device.empty()) append(command, {"--device", device});
      append(command, {"--", path});
    } else {
      append(command, {"launch", path, "--device", device.empty() ? "emu" : device});
    }
    append(command, arguments_);
    return command;
  }

  Result<> compare_on(const std::string& device) {
    const std::array folders{TRY(TemporaryFolder::create()), TRY(TemporaryFolder::create())};
    observe::Options options = TRY(flags_.parse());
    options.records = true;
    std::array<Finish, 2> finishes;
    for (const unsigned side : {0, 1}) {
      options.folder = runs_[side].folder = fs::absolute(folders[side] / "");
      options.put_in_environment();
      finishes[side] = TRY(run_captured(TRY(command_for(paths_[side], device)), input_));
    }

    RunComparison comparison = TRY(compare_runs(runs_, find_element_type(type_), tolerance_));
    if (comparison.launches == 0 && !comparison.difference) {
      return Diagnostic{finishes[0].status == 2 ? Status::invalid_argument : Status::kernel_fault,
                        "nothing-to-compare", "neither program launched a kernel on the emulator",
                        "give their arguments after --", finishes[0].errors};
    }
    if (flags_.profile) TRY(speeds_.add(runs_));
    total_.launches += comparison.launches;
    total_.kernels.merge(comparison.kernels);
    total_.difference = comparison.difference ? comparison.difference : compare_endings(finishes);
    if (total_.difference && !skips_cause_) {
      options.profiles = false;
      cause_ = TRY(add_cause(*total_.difference, runs_, options, [&](unsigned side) -> Result<> {
        TRY(run_captured(TRY(command_for(paths_[side], device)), input_));
        return {};
      }));
    }
    if (total_.difference && device_.empty() && !device.empty())
      add_detail(total_.difference->diagnostic, "on " + device);
    return describe_endings(finishes);
  }

  [[nodiscard]] std::optional<RunDifference> compare_endings(
      const std::array<Finish, 2>& finishes) const {
    if (finishes[0].status != finishes[1].status) {
      return RunDifference{
          .diagnostic = {Status::kernel_fault, "runs-differ",
                         cat("every launch agrees, but the programs end with status ",
                             finishes[0].status, " and ", finishes[1].status),
                         "compare their output and their host code"}};
    }
    for (const unsigned side : {0, 1}) {
      if (const Result<> whole = check_is_whole(runs_[side], finishes[side]); !whole)
        return RunDifference{.diagnostic = whole.error()};
    }
    return std::nullopt;
  }

  [[nodiscard]] Result<> describe_endings(const std::array<Finish, 2>& finishes) const {
    for (const unsigned side : {0, 1}) {
      if (finishes[side].status == 0) continue;
      report(
          cat("wavekiln: ", quote(runs_[side].name), " ended with status ", finishes[side].status));
      if (!finishes[side].errors.empty()) report(trim(finishes[side].errors));
    }
    if (!total_.difference && finishes[0].output != finishes[1].output &&
        TRY(is_program(paths_[0])))
      report("wavekiln: what the host code prints is not compared, and it differs");
    return {};
  }

  [[nodiscard]] Result<> conclude(const Words& devices) const {
    const auto& [launches, kernels, difference] = total_;
    if (json_) {
      json::Array findings;
      if (difference) findings.push_back(finding_of(*difference));
      if (!cause_.empty())
        findings.back().getAsObject()->try_emplace("cause", json::Object(cause_));
      json::Object whole{{"findings", std::move(findings)}, {"launches", launches}};
      if (flags_.profile) whole["profiles"] = json::Array(speeds_.verdicts);
      print(llvm::formatv("{0:2}", json::Value(std::move(whole))).str());
    } else if (difference) {
      print(difference->diagnostic.to_string());
    } else {
      print(cat("the runs agree: every buffer is the same after ",
                launches == 1 ? "their launch" : cat("each of ", launches, " launches"),
                tolerance_ > 0 ? ", within the tolerance" : "",
                devices.size() > 1 ? cat(", on ", join(devices)) : ""));
    }
    if (!json_) print_part(speeds_.text);
    return difference ? reported_failure() : Result<>();
  }

  std::array<RecordedRun, 2> runs_;
  std::array<std::string, 2> paths_;
  std::string input_;
  RunComparison total_;
  SpeedComparison speeds_;
  std::string device_, type_, input_file_;
  double tolerance_ = 0;
  ObserveFlags flags_;
  json::Object cause_;
  bool skips_cause_ = false;
  bool json_ = false;
  Words arguments_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace wavekiln::cli
