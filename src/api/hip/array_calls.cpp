// Making, describing and freeing arrays. ROCm has mipmapped ones only on Windows.
#include "api/hip/arrays.h"
#include "api/hip/capture.h"
#include "api/hip/memory_calls.h"

namespace wavekiln::hip {
namespace {

Error create_call(const void** array, std::optional<ArrayDescription> description,
                  std::optional<unsigned> levels = {},
                  const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (array == nullptr || !description) return hipErrorInvalidValue;
        return give(array, TRY(create_array(process, *description, levels)));
      },
      function);
}

std::optional<ArrayDescription> description_of(const ChannelBits* bits, Size3 size,
                                               unsigned flags) {
  if (bits == nullptr) return std::nullopt;
  return ArrayDescription{size, ElementFormat::from(*bits), flags};
}

std::optional<ArrayDescription> description_of(const ArrayDescription* it) {
  return it != nullptr ? std::optional(*it) : std::nullopt;
}

Error free_call(const void* handle, bool is_mipmapped,
                const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (handle == nullptr) return hipErrorInvalidValue;
        TRY(refuse_during_any_capture(process));
        const auto array = (is_mipmapped ? process.mipmapped_arrays : process.arrays).take(handle);
        if (!array) {
          Reply reply = array.error();
          reply.code = is_mipmapped ? hipErrorInvalidValue : hipErrorContextIsDestroyed;
          return reply;
        }
        return array.value()->owns_memory ? deallocate(process, array.value()->header.data)
                                          : hipSuccess;
      },
      function);
}

template <class Body>
Error describe_call(const void* array, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply { return body(TRY(process.arrays.find(array))->description); },
      function);
}

Error level_call(const void** level, const void* handle, unsigned number,
                 const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (level == nullptr) return hipErrorInvalidValue;
        const auto array = TRY(process.mipmapped_arrays.find(handle));
        if (number > array->image.last_level) return hipErrorInvalidValue;
        return give(level, create_level(process, *array, number));
      },
      function);
}

}  // namespace

HIP_API ChannelBits hipCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {{x, y, z, w}, kind};
}

HIP_API Error hipMallocArray(const void** array, const ChannelBits* bits, Size width, Size height,
                             unsigned flags) {
  return create_call(array, description_of(bits, {width, height}, flags));
}
HIP_API Error hipMalloc3DArray(const void** array, const ChannelBits* bits, Size3 size,
                               unsigned flags) {
  return create_call(array, description_of(bits, size, flags));
}
HIP_API Error hipMallocMipmappedArray(const void** array, const ChannelBits* bits, Size3 size,
                                      unsigned levels, unsigned flags) {
  return create_call(array, description_of(bits, size, flags), levels);
}
HIP_API Error hipArrayCreate(const void** array, const PlaneDescription* it) {
  if (it == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  return create_call(array, ArrayDescription{{it->width, it->height}, it->format});
}
HIP_API Error hipArray3DCreate(const void** array, const ArrayDescription* it) {
  return create_call(array, description_of(it));
}
HIP_API Error hipMipmappedArrayCreate(const void** array, const ArrayDescription* it,
                                      unsigned levels) {
  return create_call(array, description_of(it), levels);
}

HIP_API Error hipFreeArray(const void* array) { return free_call(array, /*is_mipmapped=*/false); }
HIP_API Error hipArrayDestroy(const void* array) {
  return free_call(array, /*is_mipmapped=*/false);
}
HIP_API Error hipFreeMipmappedArray(const void* array) {
  return free_call(array, /*is_mipmapped=*/true);
}
HIP_API Error hipMipmappedArrayDestroy(const void* array) {
  return free_call(array, /*is_mipmapped=*/true);
}

HIP_API Error hipGetMipmappedArrayLevel(const void** level, const void* array, unsigned number) {
  return level_call(level, array, number);
}
HIP_API Error hipMipmappedArrayGetLevel(const void** level, const void* array, unsigned number) {
  return level_call(level, array, number);
}

HIP_API Error hipGetChannelDesc(ChannelBits* bits, const void* array) {
  if (bits == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  return describe_call(array,
                       [&](const ArrayDescription& it) { return give(bits, it.format.bits()); });
}

HIP_API Error hipArrayGetInfo(ChannelBits* bits, Size3* size, unsigned* flags, const void* array) {
  return describe_call(array, [&](const ArrayDescription& it) {
    offer(bits, it.format.bits());
    offer(size, it.size);
    offer(flags, it.flags);
    return hipSuccess;
  });
}

HIP_API Error hipArrayGetDescriptor(PlaneDescription* out, const void* array) {
  return describe_call(array, [&](const ArrayDescription& it) {
    return give(out, {it.size.x, it.size.y, it.format});
  });
}

HIP_API Error hipArray3DGetDescriptor(ArrayDescription* out, const void* array) {
  return describe_call(array, [&](const ArrayDescription& it) { return give(out, it); });
}

}  // namespace wavekiln::hip
