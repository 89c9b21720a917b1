// A target id is a processor and the two settings that code and device must agree on, written as
// "gfx906:sramecc+:xnack-". A setting that is left out means that the code runs either way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/target/processor.h"
#include "wavekiln/result.h"

namespace wavekiln {

inline constexpr const char* amdgpu_triple = "amdgcn-amd-amdhsa";

enum class Setting : std::uint8_t { any, off, on };

struct TargetId {
  const Processor* processor = nullptr;
  Setting sramecc = Setting::any;
  Setting xnack = Setting::any;

  static Result<TargetId> parse(std::string_view text);
  // The same after a triple, as in "amdgcn-amd-amdhsa--gfx906" and in bundle labels.
  static Result<TargetId> parse_after_triple(std::string_view text);

  [[nodiscard]] std::string to_string() const;
  // LLVM's spelling of the settings and the wave size: "+sramecc,-xnack,+wavefrontsize64". Waves
  // have 32 lanes where the processor allows it, unless `wave64` is set.
  [[nodiscard]] std::string llvm_features(bool wave64) const;
  void apply_llvm_features(std::string_view list);

  // A device has every setting fixed: by default sramecc on and xnack off, where they exist.
  [[nodiscard]] TargetId as_device() const;
  [[nodiscard]] bool has_processor_for(const TargetId& code) const;
  [[nodiscard]] bool runs(const TargetId& code) const;

  bool operator==(const TargetId&) const = default;
};

// The one target that satisfies both, if they do not contradict each other.
std::optional<TargetId> combine(const TargetId& a, const TargetId& b);

std::vector<std::string> names_of(std::span<const TargetId> targets);

}  // namespace wavekiln
