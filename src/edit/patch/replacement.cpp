#include "edit/patch/replacement.h"

#include <algorithm>

#include "build/compile/source.h"
#include "build/compile/with_lines.h"
#include "edit/inspect/catalogue.h"
#include "support/progress.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Result<Replacement> build(const Source& source, std::optional<ListingHeader> header,
                          const SourceOptions& options, std::vector<Diagnostic>& warnings) {
  Replacement replacement{source.name, std::move(header)};
  // It is checked once it has joined the old code.
  Binary binary = TRY(build_unchecked(source, options, replacement.lines,
                                      replacement.is_partial() ? Format::object : Format::bin));
  warnings.insert(warnings.end(), binary.warnings.begin(), binary.warnings.end());
  replacement.object = std::move(binary.bytes);
  replacement.summary = TRY(CodeObjectSummary::read(replacement.object, quote(source.name)));
  return replacement;
}

Result<std::vector<Replacement>> take_objects(const std::string& path,
                                              std::vector<Diagnostic>& warnings) {
  std::vector<Replacement> replacements;
  TRY(for_each_object(TRY(DeviceFile::open(path)), [&](const FoundObject& object) -> Result<> {
    CodeObjectSummary summary = TRY(CodeObjectSummary::read(object.bytes(), quote(path)));
    replacements.push_back(
        summary.is_linked
            ? Replacement{path, std::nullopt, to_bytes(object.bytes()), std::move(summary)}
            : TRY(build({path, std::string(as_text(object.bytes()))}, std::nullopt, {}, warnings)));
    return {};
  }));
  return replacements;
}

Result<std::vector<Replacement>> build_file(const std::string& path, const SourceOptions& options,
                                            std::vector<Diagnostic>& warnings) {
  Source source = TRY(read_source(path));
  const ByteView bytes = as_bytes(source.contents);
  if (is_amdgpu_elf(bytes) || is_bundle(bytes) || is_compressed_bundle(bytes))
    return take_objects(path, warnings);

  const Input input = TRY(prepare_input(std::exchange(source, {path})));
  const std::vector<std::string_view> parts = split_listings(input.contents);
  std::vector<Replacement> replacements;
  Progress progress("listings", parts.size());
  std::size_t lines_before = 0;
  for (const std::string_view part : parts) {
    // With the lines before it left blank, an error gives the line in the user's file.
    source.contents = cat(std::string(lines_before, '\n'), part);
    replacements.push_back(
        TRY(build(source, TRY(ListingHeader::read(source.contents, path)), options, warnings)));
    lines_before += std::ranges::count(part, '\n');
    progress.advance();
  }
  return replacements;
}

}  // namespace

Result<Binary> build_unchecked(const Source& source, const SourceOptions& wanted,
                               AssemblyLines& lines, Format format) {
  CompileOptions options{
      .format = format, .use_cache = false, .hip_flags = wanted.flags, .checks = Checks::off};
  // The preprocessor has to know the target from the start.
  if (source.name.ends_with(".S")) options.target = wanted.target;
  Result<Binary> built = compile_with_lines(source, options, lines);
  if (built || built.error().rule != "no-target" || wanted.target.empty()) return built;
  options.target = wanted.target;
  return compile_with_lines(source, options, lines);
}

Result<std::vector<Replacement>> build_replacements(std::span<const std::string> paths,
                                                    const SourceOptions& options,
                                                    std::vector<Diagnostic>& warnings) {
  std::vector<Replacement> replacements;
  for (const std::string& path : paths)
    std::ranges::move(TRY(build_file(path, options, warnings)), std::back_inserter(replacements));
  return replacements;
}

}  // namespace wavekiln
