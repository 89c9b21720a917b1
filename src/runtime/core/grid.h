// The size of a launch, whose last workgroups may be partial.
#pragma once

#include "wavekiln/runtime.h"

namespace wavekiln {

inline constexpr std::uint32_t Dim3::* all_axes[] = {&Dim3::x, &Dim3::y, &Dim3::z};

inline bool has_partial_workgroups(const LaunchConfig& config) {
  return (config.remainder.x | config.remainder.y | config.remainder.z) != 0;
}

inline std::uint64_t workitems_along(const LaunchConfig& config, std::uint32_t Dim3::* axis) {
  const std::uint32_t last = config.remainder.*axis;
  const std::uint32_t groups = config.grid.*axis;
  if (last == 0 || groups == 0) return std::uint64_t{groups} * (config.block.*axis);
  return std::uint64_t{groups - 1} * (config.block.*axis) + last;
}

// The launch must have been checked.
inline Dim3 workitems_of(const LaunchConfig& config) {
  Dim3 items;
  for (const auto axis : all_axes) items.*axis = workitems_along(config, axis);
  return items;
}

}  // namespace wavekiln
