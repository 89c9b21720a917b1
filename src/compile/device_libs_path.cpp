#include "compile/device_libs_path.h"

#include "support/host.h"

namespace wavekiln {

std::vector<std::string> device_libs_folders(const std::filesystem::path& chosen) {
  std::vector<std::string> folders;
  // Absolute, because a worker does not follow its caller's changes of directory.
  const auto add = [&](const std::filesystem::path& root, const char* below = nullptr) {
    if (root.empty()) return;
    std::error_code ignored;
    folders.push_back(std::filesystem::absolute(below != nullptr ? root / below : root, ignored));
  };
  add(chosen);
  if (!folders.empty()) return folders;

  add(environment("HIP_DEVICE_LIB_PATH"));
  add(environment("ROCM_PATH"), "amdgcn/bitcode");
  for (const char* root : {"/opt/rocm", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    add(root, "amdgcn/bitcode");
  }
  return folders;
}

}  // namespace wavekiln
