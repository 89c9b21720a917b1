#include "edit/patch/patch.h"

#include <filesystem>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/source_flags.h"
#include "support/file.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

class Patch final : public Command {
 public:
  Description describe() override {
    Description description{
        "patch",
        "Write a copy of a program, library, object or bundle that holds edited device code",
        {{"FILE", "FILE", &input_, "What to patch; it is left as it is", required},
         {"EDITS", "FILE...", &edits_, "Listings, a compiler's assembly, or code objects",
          required},
         {"-o,--output", "FILE", &output_, "Where to write", required},
         {"--fit-registers", "", &options_.fit_registers,
          "Raise a descriptor that grants too few registers"},
         {"--force", "", &options_.force,
          "Go on though the edit brings in a fault, such as a missing wait"},
         {"--add-target", "", &options_.add_target, "Add code for a target that FILE lacks"},
         {"--target", "ID", &options_.target, "The target of an edit that names none"},
         {"--bundle", "N", &options_.bundle, "Which bundle, if several have the same kernels"}},
        R"(Examples:
  wavekiln disasm prog --target gfx942 -o k.s
  wavekiln patch prog k.s -o prog.new
  wavekiln patch libkernels.so gfx1100.hsaco --add-target -o libmore.so)"};
    source_flags_.describe(description.options);
    return description;
  }

  Result<> run() override {
    TRY(refuse_to_overwrite(input_, output_));
    for (const std::string& edit : edits_) TRY(refuse_to_overwrite(edit, output_));
    const DeviceFile file = TRY(DeviceFile::open(input_));
    std::vector<Diagnostic> warnings;
    const auto replacements = TRY(
        build_replacements(edits_, {options_.target, TRY(source_flags_.for_clang())}, warnings));
    report(warnings);
    const Patched patched = TRY(patch_images(file, replacements, options_));
    const Patchwork contents = TRY(file.with(patched.images));

    std::optional<unsigned> mode;
    if (std::filesystem::is_regular_file(input_))
      mode = static_cast<unsigned>(std::filesystem::status(input_).permissions());
    OutputFile output = TRY(OutputFile::create(output_, mode));
    for (const ByteView piece : contents.pieces()) TRY(output.write(piece));
    TRY(output.finish());
    report(patched.notes);
    return {};
  }

 private:
  std::string input_;
  std::vector<std::string> edits_;
  std::string output_;
  PatchOptions options_;
  SourceFlags source_flags_;
};

}  // namespace

std::unique_ptr<Command> patch_command() { return std::make_unique<Patch>(); }

}  // namespace wavekiln::cli
