#pragma once

#include "observe/allocations.h"

namespace wavekiln::observe {

// For the kernels with which AMD's runtimes copy and fill. They are not the user's, so nothing in
// them is checked. What they store only has to count as written.
std::unique_ptr<KernelObserver> mark_stores_only(Allocations& allocations);

}  // namespace wavekiln::observe
