#pragma once

#include <vector>

#include "diagnose/code/fault.h"

namespace wavekiln::code {

// Faults that are reported as one. The first is the worst, and its `repeats` count the other
// places.
using Folded = std::vector<Fault>;

// At most ten for each rule, with errors first.
std::vector<Folded> fold(Faults faults);

}  // namespace wavekiln::code
