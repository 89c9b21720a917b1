#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wavekiln {

// The folders that may hold ROCm's device libraries, best first. A chosen one is the only one.
std::vector<std::string> device_libs_folders(const std::filesystem::path& chosen);

// The libraries, callers before callees.
inline constexpr const char* device_libs_files[] = {"hip.bc", "opencl.bc", "ocml.bc", "ockl.bc"};

}  // namespace wavekiln
