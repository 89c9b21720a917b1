#pragma once

#include "api/hip/process.h"

namespace wavekiln::hip {

// What hipFree does. It waits for the work that may be using the memory.
Reply deallocate(Process& process, void* address);

}  // namespace wavekiln::hip
