// Describing copies and fills, and checking them against the memory that they name.
#pragma once

#include "api/hip/process.h"

namespace wavekiln::hip {

Copy flat_copy(void* to, const void* from, Size size, CopyKind kind);
Copy pitched_copy(void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                  Size height, CopyKind kind);
// A Copy counts an array's elements along x, where other calls count bytes.
Copy in_elements(Copy in_bytes);
// The same copy, in bytes, between the memory of its arrays.
Result<Copy> without_arrays(Process& process, Copy copy);
Copy as_copy(const DriverCopy2D& copy);
// It is a HIP_MEMCPY3D, in this release's layout.
Copy as_copy_3d(const void* driver_copy);

inline bool is_empty(Size3 extent) { return extent.x == 0 || extent.y == 0 || extent.z == 0; }
Size3 extent_of(const Fill& fill);

// The address of a row of the copy.
std::byte* row_of(const CopyEnd& end, Size3 extent, Size y, Size z);

// The allocations at its ends. The host's ordinary memory has none.
struct CopyEnds {
  std::optional<Allocation> from;
  std::optional<Allocation> to;
};

Result<CopyEnds> check_copy(Process& process, const Copy& given);
// Empty if there is nothing to fill.
Result<std::optional<Allocation>> check_fill(Process& process, const Fill& fill);

}  // namespace wavekiln::hip
