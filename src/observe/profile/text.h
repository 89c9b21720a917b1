// A profile in words.
#pragma once

#include "observe/profile/kernel_profile.h"

namespace wavekiln::profile {

std::string percent(double part);
// "12.3 µs", in a unit that suits it.
std::string duration(double microseconds);
std::string_view words_for(Stall cause);
std::string_view words_for(Unit unit);
// For KernelProfile::limit.
std::string_view words_for_limit(std::string_view limit);
// "ds_read_b32 v1, v0 at +0x4c (gemm.hip:12)".
std::string words_for(const Instruction& instruction);

// That the figures are predictions, for which card, and how far to trust them.
std::string caveat(const KernelProfile& kernel);
// The time, the limit and the occupancy, a line each.
std::vector<std::string> summary(const KernelProfile& kernel);

// There is no final newline.
std::string profile_text(const KernelProfile& kernel);

}  // namespace wavekiln::profile
