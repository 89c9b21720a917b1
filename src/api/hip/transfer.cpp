#include "api/hip/transfer.h"

#include "api/hip/arrays.h"
#include "api/hip/release.h"

namespace wavekiln::hip {
namespace {

// hipMemcpyDeviceToDeviceNoCU.
constexpr int device_to_device_by_engine = 1024;

// From the start of the memory. It saturates, so that an absurd size is refused instead of
// wrapping.
Size offset_at(const CopyEnd& end, Size3 extent, Size3 within) {
  const auto add = [](Size a, Size b) { return __builtin_elementwise_add_sat(a, b); };
  const auto times = [](Size a, Size b) { return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b; };
  const Size height = end.memory.height != 0 ? end.memory.height : extent.y;
  const Size row = add(times(add(end.position.z, within.z), height), add(end.position.y, within.y));
  return add(times(row, end.memory.pitch), add(end.position.x, within.x));
}

// The allocation that holds the whole extent. Empty for the host's ordinary memory.
Result<std::optional<Allocation>> locate(Process& process, const CopyEnd& end, Size3 extent) {
  const void* start = end.memory.start;
  if (start == nullptr)
    return bad_argument("bad-address", "a copy or fill was given a null pointer",
                        "check its addresses");
  if (!fits(end.position.x, extent.x, end.memory.pitch) && extent.y + extent.z > 2) {
    return bad_argument(
        "bad-pitch", cat("rows of ", extent.x, " bytes do not fit a pitch of ", end.memory.pitch),
        "give the width and the pitch in bytes");
  }
  auto allocation = process.allocations.holding(start);
  if (allocation) {
    TRY(allocation->buffer.slice(allocation->offset_of(start),
                                 offset_at(end, extent, {extent.x, extent.y - 1, extent.z - 1})));
  }
  return allocation;
}

Diagnostic not_on_device(const void* address) {
  return bad_argument("bad-address", cat(hex(emu::address_of(address)), " is not device memory"),
                      "check the direction of the copy, and that the memory has not been freed");
}

// The driver's structs have a field for each kind of memory, and say which one counts. With no
// pitch, the rows are packed.
CopyEnd end_of(const auto& end, Size width, Size z, Size height) {
  const bool is_host = end.memory_type == (release() < 6 ? 0 : 1);
  if (end.memory_type == array_memory_type()) return {end.array, {end.x, end.y, z}};
  return {nullptr,
          {end.x, end.y, z},
          {is_host ? end.host : end.device, end.pitch != 0 ? end.pitch : width, 0, height}};
}

template <class Number>
Copy as_copy(const DriverCopy3D<Number>& copy) {
  return in_elements({end_of(copy.from, copy.width, copy.from.z, copy.from.height),
                      end_of(copy.to, copy.width, copy.to.z, copy.to.height),
                      {copy.width, copy.height, copy.depth}});
}

// Gives the size of the array's elements. The layers of a line may be counted along y or along z.
Result<Size> replace_array(Process& process, CopyEnd& end, Size3 extent) {
  const auto array = TRY(process.arrays.find(end.array));
  const emu::tex::Level level = array->level(0);
  const auto [x, y, z] = end.position;
  const auto [width, height, depth] = level.size;
  const bool counts_layers_in_y = array->image.shape == emu::tex::Shape::lines && z + extent.z == 1;
  if (end.memory.start != nullptr)
    return bad_argument("bad-copy", "an end of a copy has both an array and an address",
                        "clear one");
  if (!fits(x, extent.x, width) || !fits(y, extent.y, counts_layers_in_y ? depth : height) ||
      !fits(z, extent.z, depth)) {
    return bad_argument(
        "out-of-range",
        cat("a copy is not within an array of ", width, " by ", height, " by ", depth, " elements"),
        "check its position and its extent, and which of them count bytes");
  }
  if (!process.allocations.holding(emu::pointer_to(level.base)))
    return bad_argument("bad-address", "the level's mipmapped array has been freed",
                        "free it later");
  end = {nullptr,
         {x * level.texel_bytes, y, z},
         {emu::pointer_to(level.base), level.row_bytes, 0, height}};
  return Size{level.texel_bytes};
}

}  // namespace

Copy pitched_copy(void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                  Size height, CopyKind kind) {
  return {.from = {.memory = {const_cast<void*>(from), from_pitch, width, height}},
          .to = {.memory = {to, to_pitch, width, height}},
          .extent = {width, height, 1},
          .kind = kind};
}

Copy flat_copy(void* to, const void* from, Size size, CopyKind kind) {
  return pitched_copy(to, size, from, size, size, 1, kind);
}

// A handle that is not live is refused when the copy is checked.
Copy in_elements(Copy in_bytes) {
  const Result<Process*> process = this_process();
  Size element_bytes = 1;
  for (CopyEnd* end : {&in_bytes.from, &in_bytes.to}) {
    if (end->array == nullptr || !process) continue;
    const auto array = process.value()->arrays.find(end->array);
    if (array) end->position.x /= element_bytes = array.value()->image.format.bytes();
  }
  in_bytes.extent.x /= element_bytes;
  return in_bytes;
}

Result<Copy> without_arrays(Process& process, Copy copy) {
  std::optional<Size> element_bytes;
  for (CopyEnd* end : {&copy.from, &copy.to}) {
    if (end->array == nullptr) continue;
    const Size bytes = TRY(replace_array(process, *end, copy.extent));
    if (element_bytes.value_or(bytes) != bytes)
      return bad_argument("bad-copy", "the elements of two arrays differ in size",
                          "copy through memory");
    element_bytes = bytes;
  }
  copy.extent.x *= element_bytes.value_or(1);
  return copy;
}

Copy as_copy(const DriverCopy2D& copy) {
  return in_elements({end_of(copy.from, copy.width, 0, 0),
                      end_of(copy.to, copy.width, 0, 0),
                      {copy.width, copy.height, 1}});
}

Copy as_copy_3d(const void* driver_copy) {
  return release() < 6 ? as_copy(*static_cast<const DriverCopy3D<unsigned>*>(driver_copy))
                       : as_copy(*static_cast<const DriverCopy3D<Size>*>(driver_copy));
}

Size3 extent_of(const Fill& fill) {
  return {std::min(fill.width, SIZE_MAX / 4) * fill.element_size, fill.height, 1};
}

std::byte* row_of(const CopyEnd& end, Size3 extent, Size y, Size z) {
  return static_cast<std::byte*>(end.memory.start) + offset_at(end, extent, {0, y, z});
}

Result<CopyEnds> check_copy(Process& process, const Copy& given) {
  if (is_empty(given.extent)) return CopyEnds();
  const Copy copy = TRY(without_arrays(process, given));
  const int kind =
      static_cast<int>(copy.kind) == device_to_device_by_engine ? device_to_device : copy.kind;
  if (kind < host_to_host || kind > by_address) {
    return bad_argument("bad-direction", cat("there is no kind of copy ", kind),
                        "use one of hipMemcpyKind's values");
  }
  CopyEnds ends{TRY(locate(process, copy.from, copy.extent)),
                TRY(locate(process, copy.to, copy.extent))};
  const void* from = copy.from.memory.start;
  const void* to = copy.to.memory.start;
  // ROCm goes by the addresses, and programs get away with naming the opposite direction. Only when
  // neither address is known does the direction show that something is wrong.
  if (kind == device_to_device && !ends.from && !is_mapped(from, 1)) return not_on_device(from);
  if (kind == device_to_device && !ends.to && !is_mapped(to, 1)) return not_on_device(to);
  if (ends.from || ends.to || kind == host_to_host || kind == by_address) return ends;
  return not_on_device(kind == device_to_host ? from : to);
}

Result<std::optional<Allocation>> check_fill(Process& process, const Fill& fill) {
  const Size3 extent = extent_of(fill);
  if (fill.element_size != 1 && fill.element_size != 2 && fill.element_size != 4) {
    return bad_argument("bad-pattern", cat("a fill has elements of ", fill.element_size, " bytes"),
                        "use 1, 2 or 4");
  }
  if (is_empty(extent)) return std::optional<Allocation>();
  if (extent.y > 1 && extent.x > fill.pitch) {
    return bad_argument("out-of-range", "the rows of a fill are wider than their pitch",
                        "give the pitch in bytes");
  }
  auto allocation = TRY(locate(process, {.memory = {fill.to, fill.pitch}}, extent));
  if (!allocation) return not_on_device(fill.to);
  return allocation;
}

}  // namespace wavekiln::hip
