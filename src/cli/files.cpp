#include "cli/files.h"

#include <filesystem>

#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {

namespace fs = std::filesystem;

std::vector<Option> selecting_options(std::string& file, Filter& filter,
                                      const std::vector<Option>& more) {
  std::vector<Option> options{
      {"FILE", "FILE", &file, "A code object, bundle, object, archive, library or executable",
       required},
      {"--target", "ID", &filter.target, "Only the code for this target"},
      {"--kernel", "NAME", &filter.kernels,
       "Only this kernel: its symbol, its C++ name, or a part of either"},
      {"--bundle", "N", &filter.bundle, "Only this bundle, counting from 0"}};
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

Result<OutputFolder> OutputFolder::create(const std::string& path, const std::string& input,
                                          bool has_several_bundles) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (!error) return OutputFolder(path, input, has_several_bundles);
  return Diagnostic{Status::system_error, "cannot-write",
                    cat("cannot make the folder ", quote(path), ": ", error.message()),
                    "name another"};
}

Result<std::string> OutputFolder::path_for(std::size_t bundle, const std::string& target,
                                           std::string_view extension) {
  std::string stem = cat(fs::path(input_).filename().string(), '.');
  if (has_several_bundles_) stem += cat(bundle, '.');
  // Make and the shell's completion both trip over colons.
  stem += replace_all(target, ":", "_");
  std::string name = cat(stem, extension);
  for (int count = 2; !taken_.insert(name).second; ++count) name = cat(stem, '.', count, extension);
  std::string path = fs::path(path_) / name;
  TRY(refuse_to_overwrite(input_, path));
  return path;
}

}  // namespace wavekiln::cli
