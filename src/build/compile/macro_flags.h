// Which of a command's -D and -U flags can make a difference to a text.
#pragma once

#include <span>

#include "support/program.h"

namespace wavekiln {

// The identifiers in the texts, even in comments, as a list that can be stored.
std::string names_in(std::span<const std::string> texts);

// Without the flags for macros that are not in the list. Those for the compiler's and HIP's own
// macros always stay, and so does all else.
Words without_other_macros(const Words& flags, std::string_view names);

}  // namespace wavekiln
