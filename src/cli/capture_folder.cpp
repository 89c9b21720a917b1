#include "cli/capture_folder.h"

#include <filesystem>
#include <set>

#include "cli/command.h"
#include "support/text.h"

namespace wavekiln::cli {

namespace fs = std::filesystem;

Result<> prepare_capture_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    return Diagnostic{Status::system_error, "cannot-write",
                      cat("cannot make the folder ", quote(folder), ": ", error.message()),
                      "name another"};
  }
  if (fs::is_empty(folder, error)) return {};
  return usage_error(cat(quote(folder), " is not empty"), "give --capture a new folder");
}

Result<> report_captures(const std::string& folder) {
  std::set<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with('.')) paths.insert(entry.path());
  }
  for (const std::string& path : paths) report("wavekiln: captured " + printable(path));
  if (!paths.empty()) return {};
  return Diagnostic{Status::kernel_fault, "nothing-captured", "no launch was captured",
                    "check --capture-kernel and --capture-launch; --stats lists what runs"};
}

}  // namespace wavekiln::cli
