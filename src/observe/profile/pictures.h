// The roofline and the timeline.
#pragma once

#include "observe/profile/kernel_profile.h"

namespace wavekiln::profile {

// For an element's content or an attribute's value.
std::string escaped(std::string_view text);

std::string_view colour_of(Stall cause);

// Each is an HTML fragment that holds an SVG picture.
std::string roofline_picture(const KernelProfile& kernel);
std::string timeline_picture(const KernelProfile& kernel);

// The timelines in the JSON of trace events, which Perfetto opens.
std::string trace_events(std::span<const KernelProfile> kernels);

}  // namespace wavekiln::profile
