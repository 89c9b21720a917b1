#include "cli/command.h"
#include "cli/files.h"
#include "cli/inspection.h"
#include "edit/inspect/json.h"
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
    if (wants_json_) return inspect_as_json(input_, filter_, print_part);
    const Result<DeviceFile> file = DeviceFile::open(input_);
    if (file) return print_as_text(file.value(), TRY(Selection::make(file.value(), filter_)));
    print_as_text(TRY(NvidiaFile::open_instead(input_, filter_, file.error())),
                  !filter_.kernels.empty());
    return {};
  }

 private:
  std::string input_;
  Filter filter_;
  bool wants_json_ = false;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace wavekiln::cli
