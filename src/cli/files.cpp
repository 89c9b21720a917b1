#include "cli/files.h"

#include <filesystem>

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

Result<> refuse_to_overwrite(std::span<const std::string> inputs, const std::string& output) {
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::equivalent(input, output, ignored)) {
      return usage_error(cat(quote(input), " is an input, and would be overwritten"),
                         "write to another file");
    }
  }
  return {};
}

Result<OutputFolder> OutputFolder::create(const std::string& path, const DeviceFile& input) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (!error) return OutputFolder(path, input);
  return Diagnostic{Status::system_error, "cannot-write",
                    cat("cannot make the folder ", quote(path), ": ", error.message()),
                    "name another"};
}

Result<std::string> OutputFolder::path_for(const FoundObject& object, std::string_view extension) {
  std::string name = cat(fs::path(input_->path()).filename().string(), '.');
  if (input_->images().size() > 1) name += cat(object.image->number, '.');
  // Make and the shell's completion both trip over colons.
  name += replace_all(object.target.to_string(), ":", "_");
  if (!taken_.insert(name).second) name += cat('.', object.entry);
  std::string path = fs::path(path_) / cat(name, extension);
  TRY(refuse_to_overwrite({&input_->path(), 1}, path));
  return path;
}

}  // namespace wavekiln::cli
