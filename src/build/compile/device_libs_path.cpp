#include "build/compile/device_libs_path.h"

#include "support/file.h"
#include "support/host.h"
#include "support/text.h"

namespace wavekiln {

std::filesystem::path bundled_rocm() { return installed_path("share/wavekiln/rocm"); }

std::vector<std::string> device_libs_folders(const std::filesystem::path& chosen,
                                             const std::filesystem::path& chosen_rocm) {
  std::vector<std::string> folders;
  // Absolute, because a worker does not follow its caller's changes of directory.
  const auto add = [&](const std::filesystem::path& root, const char* below = nullptr) {
    if (root.empty()) return;
    std::error_code ignored;
    folders.push_back(std::filesystem::absolute(below != nullptr ? root / below : root, ignored));
  };
  add(chosen);
  if (!folders.empty()) return folders;

  add(chosen_rocm, "amdgcn/bitcode");
  add(chosen_rocm, "lib/amdgcn/bitcode");
  add(environment("HIP_DEVICE_LIB_PATH"));
  add(environment("ROCM_PATH"), "amdgcn/bitcode");
  for (const char* root : {"/opt/rocm", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    add(root, "amdgcn/bitcode");
  }
  add(bundled_rocm(), "amdgcn/bitcode");
  return folders;
}

Result<std::string> find_device_libs(std::span<const std::string> folders,
                                     std::string_view subject) {
  Diagnostic error{Status::compile_failed, "no-device-libs", cat(subject, " were not found"),
                   "install rocm-device-libs, or give the folder of ocml.bc with --device-libs"};
  for (const std::string& folder : folders) {
    if (file_exists(folder + "/ocml.bc")) return folder;
    error.detail += cat("looked in ", folder, '\n');
  }
  return error;
}

}  // namespace wavekiln
