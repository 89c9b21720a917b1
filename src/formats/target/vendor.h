// Targets other than AMD's: "sm_90" and "sm_90a" for NVIDIA, "spirv" and "spirv-opencl" for SPIR-V.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "wavekiln/result.h"

namespace wavekiln {

inline constexpr const char* nvptx_triple = "nvptx64-nvidia-cuda";
inline constexpr const char* vulkan_target = "spirv-vulkan";
inline constexpr const char* opencl_target = "spirv-opencl";

enum class Vendor : std::uint8_t { amd, nvidia, spirv };

// By how the name starts, so that a misspelt one gets the right advice.
inline Vendor vendor_of(std::string_view target) {
  if (target.starts_with("sm")) return Vendor::nvidia;
  return target.starts_with("spirv") ? Vendor::spirv : Vendor::amd;
}

// The one spelling of a target of any vendor.
Result<std::string> canonical_target(std::string_view name);

struct NvidiaTarget {
  unsigned number = 0;  // 90 is compute capability 9.0.
  // "a" for code that runs only on this very architecture, "f" for only its family.
  std::string suffix;

  static Result<NvidiaTarget> parse(std::string_view name);

  [[nodiscard]] std::string to_string() const;
  // As a device.
  [[nodiscard]] bool runs(const NvidiaTarget& code, bool is_ptx) const;
};

}  // namespace wavekiln
