#pragma once

#include <vector>

namespace wavekiln {

// This process's, from `first` up. The C library has calls that close these only from 2.34 on.
std::vector<int> open_descriptors(int first);

}  // namespace wavekiln
