#include "cli/replace.h"

#include <filesystem>

#include "cli/command.h"
#include "compile/worker_pool.h"
#include "shims/swap/swaps.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

// A relative path was meant from where the listing was made, which is likely here or beside it.
std::optional<DeviceFile> open_origin(const Replacement& replacement) {
  if (!replacement.header || !replacement.header->origin) return std::nullopt;
  const std::filesystem::path path = replacement.header->origin->file;
  for (const auto& place : {path, std::filesystem::path(replacement.name).parent_path() / path}) {
    if (std::error_code ignored; !is_regular_file(place, ignored)) continue;
    auto file = DeviceFile::open(place);
    if (file && belongs_to(replacement, file.value())) return std::move(file).value();
  }
  return std::nullopt;
}

Result<std::size_t> find_home(const Replacement& replacement, std::vector<DeviceFile>& files) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (belongs_to(replacement, files[index])) return index;
  }
  if (auto origin = open_origin(replacement)) {
    files.push_back(std::move(*origin));
    return files.size() - 1;
  }
  return Diagnostic{Status::compile_failed, "wrong-origin",
                    cat("the code that ", quote(replacement.name),
                        " replaces is neither in the program nor in a file among its arguments"),
                    "name the library or code object that has it with --replace-in; if the program "
                    "has been built again, list it again"};
}

}  // namespace

Result<> prepare_swaps(std::span<const std::string> edits, std::vector<DeviceFile> files,
                       const PatchOptions& options) {
  std::vector<Diagnostic> warnings;
  std::map<std::size_t, std::vector<Replacement>> by_file;
  for (Replacement& replacement : TRY(build_replacements(edits, options.target, warnings)))
    by_file[TRY(find_home(replacement, files))].push_back(std::move(replacement));
  report(warnings);

  std::vector<Swap> swaps;
  for (const auto& [index, replacements] : by_file) {
    Patched patched = TRY(patch_images(files[index], replacements, options));
    report(patched.notes);
    for (auto& [number, contents] : patched.images) {
      const Image& image = files[index].images()[number];
      swaps.push_back({image.name, image.bytes, std::move(contents)});
    }
  }
  stop_idle_workers();
  return publish_swaps(swaps);
}

}  // namespace wavekiln::cli
