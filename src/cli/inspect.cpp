#include "cli/command.h"
#include "cli/files.h"
#include "cli/inspection.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Inspect final : public Command {
 public:
  Description describe() override {
    return {"inspect", "Show the targets and kernels in a file, and what each kernel needs",
            selecting_options(input_, filter_,
                              {{"--json", "", &wants_json_, "Print everything, as JSON"}}),
            R"(Examples:
  wavekiln inspect prog
  wavekiln inspect librocsparse.so --target gfx90a --kernel csrmvn_general
  wavekiln inspect kernel.hsaco --json

With --kernel, the symbol and the arguments are shown too.)"};
  }

  Result<> run() override {
    const Result<DeviceFile> opened = DeviceFile::open(input_);
    if (!opened) {
      const NvidiaFile other = TRY(NvidiaFile::open(input_, filter_));
      if (other.code.empty()) return opened.error();
      wants_json_ ? print_as_json(other) : print_as_text(other, !filter_.kernels.empty());
      return {};
    }
    const DeviceFile& file = opened.value();
    const Selection selection = TRY(Selection::make(file, filter_));
    return wants_json_ ? print_as_json(file, selection) : print_as_text(file, selection);
  }

 private:
  std::string input_;
  Filter filter_;
  bool wants_json_ = false;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace wavekiln::cli
