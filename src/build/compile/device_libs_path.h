#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln {

// The headers and device libraries of a current ROCm, if they came with wavekiln.
std::filesystem::path bundled_rocm();

// The folders that may hold ROCm's device libraries, best first. A chosen one is the only one, and
// those of a chosen ROCm come before any that the environment names.
std::vector<std::string> device_libs_folders(const std::filesystem::path& chosen,
                                             const std::filesystem::path& chosen_rocm);

// The first that holds them. `subject` starts the error, which ends with "were not found".
Result<std::string> find_device_libs(std::span<const std::string> folders,
                                     std::string_view subject);

// The libraries, callers before callees.
inline constexpr const char* device_libs_files[] = {"hip.bc", "opencl.bc", "ocml.bc", "ockl.bc"};

}  // namespace wavekiln
