#pragma once

namespace wavekiln::hip {

// 5, 6 or 7: whose numbers, layouts and rules this library has where they differ.
int release();

// hipMemoryTypeArray.
inline int array_memory_type() { return release() < 6 ? 2 : 10; }

}  // namespace wavekiln::hip
