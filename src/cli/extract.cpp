#include "cli/command.h"
#include "cli/files.h"
#include "edit/inspect/nvidia_file.h"
#include "support/file.h"
#include "support/text.h"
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
    const Result<DeviceFile> opened = DeviceFile::open(input_);
    if (opened) return extract(opened.value());
    return extract(TRY(NvidiaFile::open_instead(input_, filter_, opened.error())));
  }

 private:
  static Result<> save(const std::string& path, ByteView bytes) {
    TRY(write_file(path, bytes));
    print(path);
    return {};
  }

  Result<> extract(const DeviceFile& file) {
    const Selection selection = TRY(Selection::make(file, filter_));
    OutputFolder folder = TRY(OutputFolder::create(folder_, input_, file.images().size() > 1));
    return selection.for_each([&](const FoundObject& object) -> Result<> {
      return save(TRY(folder.path_for(object.image->number, object.target.to_string(), ".hsaco")),
                  object.bytes());
    });
  }

  Result<> extract(const NvidiaFile& file) {
    OutputFolder folder = TRY(OutputFolder::create(folder_, input_, file.kind == "host-file"));
    for (const nvidia::Code& code : file.code)
      TRY(save(TRY(folder.path_for(code.bundle, code.target.to_string(), cat('.', code.format()))),
               code.bytes));
    return {};
  }

  std::string input_;
  Filter filter_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> extract_command() { return std::make_unique<Extract>(); }

}  // namespace wavekiln::cli
