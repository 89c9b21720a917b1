#pragma once

#include <span>
#include <string>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

// The text of a kernel's printf. The words hold the format and then the arguments: a number in one
// word, and a string in as many as it fills with its terminator. It stops where they run out.
std::string format_printf(std::span<const u64> words);

}  // namespace wavekiln::emu
