#include "cli/command.h"
#include "cli/files.h"
#include "support/file.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Extract final : public Command {
 public:
  Description describe() override {
    return {"extract", "Write the code objects inside a file, and print their names",
            selecting_options(input_, filter_,
                              {{"-o,--output", "DIR", &folder_, "Where to write (default: here)"}}),
            R"(Examples:
  wavekiln extract prog
  wavekiln extract librocsparse.so --target gfx90a -o objects)"};
  }

  Result<> run() override {
    const DeviceFile file = TRY(DeviceFile::open(input_));
    const Selection selection = TRY(Selection::make(file, filter_));
    OutputFolder folder = TRY(OutputFolder::create(folder_, file));
    return selection.for_each([&](const FoundObject& object) -> Result<> {
      const std::string path = TRY(folder.path_for(object, ".hsaco"));
      TRY(write_file(path, object.bytes()));
      print(path);
      return {};
    });
  }

 private:
  std::string input_;
  Filter filter_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> extract_command() { return std::make_unique<Extract>(); }

}  // namespace wavekiln::cli
