#include "formats/target/vendor.h"

#include "formats/target/target_id.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic unknown_target(std::string_view name, std::string fix) {
  return {Status::invalid_argument, "unknown-target", cat("there is no target ", quote(name)),
          std::move(fix)};
}

}  // namespace

Result<std::string> canonical_target(std::string_view name) {
  if (vendor_of(name) == Vendor::amd) return TRY(TargetId::parse(name)).to_string();
  if (vendor_of(name) == Vendor::nvidia) return TRY(NvidiaTarget::parse(name)).to_string();
  if (name == "spirv" || name == vulkan_target) return std::string(vulkan_target);
  if (name == opencl_target) return std::string(opencl_target);
  return unknown_target(name, "use spirv for Vulkan, or spirv-opencl");
}

Result<NvidiaTarget> NvidiaTarget::parse(std::string_view name) {
  const std::size_t suffix_size = name.ends_with('a') || name.ends_with('f') ? 1 : 0;
  const std::string_view stem = name.substr(0, name.size() - suffix_size);
  const auto number =
      stem.starts_with("sm_") ? parse_number<unsigned>(stem.substr(3)) : std::nullopt;
  if (!number) return unknown_target(name, "write NVIDIA's as sm_80, sm_90a and so on");
  return NvidiaTarget{*number, std::string(name.substr(stem.size()))};
}

std::string NvidiaTarget::to_string() const { return cat("sm_", number, suffix); }

bool NvidiaTarget::runs(const NvidiaTarget& code, bool is_ptx) const {
  if (code.suffix == "a") return code.number == number;
  const bool is_same_family = code.number / 10 == number / 10;
  return code.number <= number && (is_same_family || (is_ptx && code.suffix.empty()));
}

}  // namespace wavekiln
