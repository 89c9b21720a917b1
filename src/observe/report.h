// One process's findings and statistics, in the JSON that docs/debugging.md describes.
#pragma once

#include "observe/profile/kernel_profile.h"
#include "observe/site.h"

namespace wavekiln::observe {

inline constexpr std::string_view report_suffix = ".json";

std::string report_as_json(const Findings& findings,
                           std::span<const std::shared_ptr<KernelSites>> kernels);

// The same with profiles for statistics, each with its text.
std::string report_as_json(const Findings& findings,
                           std::span<const profile::KernelProfile> profiles);

}  // namespace wavekiln::observe
