#include <atomic>
#include <filesystem>

#include "cli/command.h"
#include "cli/files.h"
#include "edit/annotate/annotator.h"
#include "edit/disasm/dictionary_shelf.h"
#include "edit/disasm/listing.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Disasm final : public Command {
 public:
  Description describe() override {
    return {
        "disasm", "List device code as assembly that can be edited, built and patched back",
        selecting_options(
            input_, filter_,
            {{"-o,--output", "FILE", &output_,
              "Where to write (default: stdout); a folder gets a file for each code object"},
             {"--annotate", "", &wants_comments_,
              "Add each instruction's offset, live registers and source line"},
             {"--summary", "", &wants_summary_, "Say on stderr how much is left as raw words"}}),
        R"(Examples:
  wavekiln disasm prog --target gfx942 -o k.s
  wavekiln disasm librocsparse.so --target gfx90a:xnack- --kernel csr2coo -o k.s
  wavekiln disasm librocrand.so -o listings/)"};
  }

  Result<> run() override {
    const DeviceFile file = TRY(DeviceFile::open(input_));
    const Selection selection = TRY(Selection::make(file, filter_));
    kernels_ = selection.kernels();
    std::error_code ignored;
    const bool is_folder =
        output_.ends_with('/') || std::filesystem::is_directory(output_, ignored);
    TRY(is_folder ? list_apart(file, selection) : list_together(selection));
    if (wants_summary_) {
      report(cat(count_of(selection.size(), "code object"), ", ",
                 count_of(instructions_.load(), "instruction"), ", ", raw_words_.load(),
                 " as raw words"));
    }
    return {};
  }

 private:
  Result<> list_apart(const DeviceFile& file, const Selection& selection) {
    OutputFolder folder = TRY(OutputFolder::create(output_, input_, file.images().size() > 1));
    return selection.for_each([&](const FoundObject& object) -> Result<> {
      const std::string path =
          TRY(folder.path_for(object.image->number, object.target.to_string(), ".s"));
      OutputFile output = TRY(OutputFile::create(path));
      TRY(list(object, [&](std::string_view text) { return output.write(as_bytes(text)); }));
      TRY(output.finish());
      print(path);
      return {};
    });
  }

  Result<> list_together(const Selection& selection) {
    if (selection.targets().size() > 1) {
      return Diagnostic{Status::invalid_argument, "ambiguous",
                        cat(quote(input_), " has code for ", join(names_of(selection.targets()))),
                        "choose one with --target, or list all of them with -o DIR/"};
    }
    std::optional<OutputFile> output;
    if (!output_.empty() && output_ != "-") {
      TRY(refuse_to_overwrite(input_, output_));
      output.emplace(TRY(OutputFile::create(output_)));
    }
    const disasm::Sink sink = [&](std::string_view text) -> Result<> {
      if (output) return output->write(as_bytes(text));
      print_part(text);
      return {};
    };
    TRY(selection.size() > 1
            ? list_in_parallel(selection, sink)
            : selection.for_each([&](const FoundObject& object) { return list(object, sink); }));
    return output ? output->finish() : Result<>();
  }

  Result<> list_in_parallel(const Selection& selection, const disasm::Sink& sink) {
    const auto describe = [&](std::span<const FoundObject> objects) -> Result<std::string> {
      std::string listing;
      // Pages that are never touched cost nothing, and growing would touch them all twice.
      if (!objects.empty()) listing.reserve(8 * objects.front().bytes().size());
      const auto append = [&](std::string_view text) {
        listing += text;
        return Result<>();
      };
      for (const FoundObject& object : objects) TRY(list(object, append));
      return listing;
    };
    Result<> written;
    TRY(selection.describe(describe, [&](std::string_view text) {
      if (written) written = sink(text);
    }));
    return written;
  }

  Result<> list(const FoundObject& object, const disasm::Sink& sink) {
    const auto dictionaries = shelf_.borrow();
    auto outline = TRY(disasm::Outline::lift(object.bytes(), object.name, *dictionaries));
    outline.header.origin = {fingerprint_of(object.bytes()), object.image->number, input_};
    if (!kernels_.empty()) keep_only(outline, kernels_);
    std::optional<Annotator> annotator;
    if (wants_comments_)
      annotator.emplace(TRY(CodeObject::parse(object.bytes(), object.name)), outline);
    const disasm::Counts counts =
        TRY(write_listing(outline, *dictionaries, sink,
                          annotator ? disasm::Annotate(std::ref(*annotator)) : nullptr));
    instructions_ += counts.instructions;
    raw_words_ += counts.raw;
    return {};
  }

  std::string input_;
  Filter filter_;
  std::string output_;
  bool wants_summary_ = false;
  bool wants_comments_ = false;

  std::span<const std::string> kernels_;
  disasm::DictionaryShelf shelf_;
  std::atomic<std::size_t> instructions_ = 0;
  std::atomic<std::size_t> raw_words_ = 0;
};

}  // namespace

std::unique_ptr<Command> disasm_command() { return std::make_unique<Disasm>(); }

}  // namespace wavekiln::cli
