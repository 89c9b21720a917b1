#include "cli/command.h"
#include "edit/patch/comparison.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Diff final : public Command {
 public:
  Description describe() override {
    return {"diff",
            "Show, kernel by kernel, how the device code of two files differs",
            {{"OLD", "FILE", &old_, "Any file that `inspect` reads", required},
             {"NEW", "FILE", &new_, "Another, of any kind", required},
             {"--target", "ID", &filter_.target, "Only the code for this target"},
             {"--kernel", "NAME", &filter_.kernels, "Only this kernel, and what it uses"},
             {"--exit-code", "", &wants_status_, "Exit with 1 if they differ, and 2 on any error"}},
            R"(Examples:
  wavekiln diff prog prog.new
  wavekiln diff O2.hsaco O3.hsaco --kernel saxpy

Without --exit-code, the exit status is 0 whether or not they differ.)"};
  }

  Result<> run() override {
    const Result<std::size_t> count = show_differences();
    if (count) return wants_status_ && count.value() != 0 ? reported_failure() : Result<>();
    Diagnostic error = count.error();
    if (wants_status_) error.status = Status::unreadable_input;
    return error;
  }

 private:
  [[nodiscard]] Result<std::size_t> show_differences() const {
    const DeviceFile old_file = TRY(DeviceFile::open(old_));
    const DeviceFile new_file = TRY(DeviceFile::open(new_));
    std::size_t count = 0;
    TRY(compare_files(old_file, new_file, filter_, [&](const Difference& difference) {
      print(cat(difference.target.to_string(), ' ', difference.subject));
      for (const std::string& line : difference.lines) print("  " + line);
      print("");
      ++count;
    }));
    print(count == 0 ? "no differences" : count_of(count, "difference"));
    return count;
  }

  bool wants_status_ = false;
  std::string old_;
  std::string new_;
  Filter filter_;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<Diff>(); }

}  // namespace wavekiln::cli
