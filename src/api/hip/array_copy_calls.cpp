// Copies to and from arrays, whose positions and widths count bytes.
#include "api/hip/arrays.h"
#include "api/hip/operation.h"

namespace wavekiln::hip {
namespace {

CopyEnd in_array(const void* array, Size x, Size y = 0) { return {array, {x, y}}; }
CopyEnd in_memory(const void* start, Size pitch) {
  return {.memory = {const_cast<void*>(start), pitch}};
}

// Where a pitch is given, ROCm checks it even for one row, and looks at each array's handle first.
Error rows_call(const Copy& copy, std::initializer_list<const void*> arrays, Timing timing = {},
                const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        for (const void* array : arrays) TRY(process.arrays.find(array));
        for (const CopyEnd& end : {copy.from, copy.to}) {
          if (end.memory.start != nullptr && end.memory.pitch < std::max<Size>(copy.extent.x, 1))
            return hipErrorInvalidPitchValue;
        }
        return submit(process, in_elements(copy), timing);
      },
      function);
}

Error row_call(CopyEnd to, CopyEnd from, Size size, Timing timing = {},
               const char* function = __builtin_FUNCTION()) {
  return submit_call(in_elements({from, to, {size, 1, 1}}), timing, function);
}

// The bytes go on from one row of the array to the next.
Error run_call(const void* array, Size x, Size y, const void* memory, Size size, CopyKind kind,
               bool is_to_array, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (array == nullptr || memory == nullptr) return hipErrorInvalidValue;
        const tex::Level level = TRY(process.arrays.find(array))->level(0);
        const Size row = Size{level.size[0]} * level.texel_bytes;
        if (x >= row || y >= level.size[1] || !fits(y * row + x, size, row * level.size[1]))
          return hipErrorInvalidValue;
        for (Size done = 0; done < size; x = 0) {
          const Size width = std::min(row - x, size - done);
          const Size height = width == row ? (size - done) / row : 1;
          Copy copy{in_array(array, x, y),
                    in_memory(static_cast<const char*>(memory) + done, width),
                    {width, height, 1},
                    kind};
          if (is_to_array) std::swap(copy.from, copy.to);
          TRY(submit(process, in_elements(copy), {}));
          done += width * height;
          y += height;
        }
        return hipSuccess;
      },
      function);
}

}  // namespace

HIP_API Error hipMemcpy2DToArray(const void* array, Size x, Size y, const void* from, Size pitch,
                                 Size width, Size height, CopyKind kind) {
  return rows_call({in_memory(from, pitch), in_array(array, x, y), {width, height, 1}, kind},
                   {array});
}
HIP_API Error hipMemcpy2DToArrayAsync(const void* array, Size x, Size y, const void* from,
                                      Size pitch, Size width, Size height, CopyKind kind,
                                      Stream stream) {
  return rows_call({in_memory(from, pitch), in_array(array, x, y), {width, height, 1}, kind},
                   {array}, queued_on(stream));
}
HIP_API Error hipMemcpy2DFromArray(void* to, Size pitch, const void* array, Size x, Size y,
                                   Size width, Size height, CopyKind kind) {
  return rows_call({in_array(array, x, y), in_memory(to, pitch), {width, height, 1}, kind},
                   {array});
}
HIP_API Error hipMemcpy2DFromArrayAsync(void* to, Size pitch, const void* array, Size x, Size y,
                                        Size width, Size height, CopyKind kind, Stream stream) {
  return rows_call({in_array(array, x, y), in_memory(to, pitch), {width, height, 1}, kind}, {array},
                   queued_on(stream));
}
HIP_API Error hipMemcpy2DArrayToArray(const void* to, Size to_x, Size to_y, const void* from,
                                      Size from_x, Size from_y, Size width, Size height,
                                      CopyKind kind) {
  return rows_call(
      {in_array(from, from_x, from_y), in_array(to, to_x, to_y), {width, height, 1}, kind},
      {from, to});
}

HIP_API Error hipMemcpyToArray(const void* array, Size x, Size y, const void* from, Size size,
                               CopyKind kind) {
  return run_call(array, x, y, from, size, kind, /*is_to_array=*/true);
}
HIP_API Error hipMemcpyFromArray(void* to, const void* array, Size x, Size y, Size size,
                                 CopyKind kind) {
  return run_call(array, x, y, to, size, kind, /*is_to_array=*/false);
}

HIP_API Error hipMemcpyHtoA(const void* array, Size x, const void* from, Size size) {
  return row_call(in_array(array, x), in_memory(from, size), size);
}
HIP_API Error hipMemcpyHtoAAsync(const void* array, Size x, const void* from, Size size,
                                 Stream stream) {
  return row_call(in_array(array, x), in_memory(from, size), size, queued_on(stream));
}
HIP_API Error hipMemcpyDtoA(const void* array, Size x, const void* from, Size size) {
  return row_call(in_array(array, x), in_memory(from, size), size);
}
HIP_API Error hipMemcpyAtoH(void* to, const void* array, Size x, Size size) {
  return row_call(in_memory(to, size), in_array(array, x), size);
}
HIP_API Error hipMemcpyAtoHAsync(void* to, const void* array, Size x, Size size, Stream stream) {
  return row_call(in_memory(to, size), in_array(array, x), size, queued_on(stream));
}
HIP_API Error hipMemcpyAtoD(void* to, const void* array, Size x, Size size) {
  return row_call(in_memory(to, size), in_array(array, x), size);
}
HIP_API Error hipMemcpyAtoA(const void* to, Size to_x, const void* from, Size from_x, Size size) {
  return row_call(in_array(to, to_x), in_array(from, from_x), size);
}

}  // namespace wavekiln::hip
