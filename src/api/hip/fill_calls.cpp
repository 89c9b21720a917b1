#include "api/hip/operation.h"

namespace wavekiln::hip {
namespace {

Fill flat_fill(void* to, unsigned value, unsigned element_size, Size count) {
  return {.to = to, .element_size = element_size, .height = 1, .value = value, .width = count};
}

Error fill_3d(Pitched to, unsigned value, Size3 extent, Timing timing,
              const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (extent.x > to.pitch || (extent.z > 1 && extent.y > to.height))
          return hipErrorInvalidValue;
        const auto slice = [&](Size z) {
          return Fill{static_cast<std::byte*>(to.start) + z * to.height * to.pitch,
                      1,
                      extent.y,
                      to.pitch,
                      value,
                      extent.x};
        };
        if (extent.x == 0 || extent.y == 0 || extent.z == 0) return hipSuccess;
        TRY(check(process, slice(extent.z - 1)));
        for (Size z = 0; z < extent.z; ++z) TRY(submit(process, slice(z), timing));
        return hipSuccess;
      },
      function);
}

}  // namespace

HIP_API Error hipMemset(void* to, int value, Size size) {
  return submit_call(flat_fill(to, value, 1, size));
}
HIP_API Error hipMemsetAsync(void* to, int value, Size size, Stream stream) {
  return submit_call(flat_fill(to, value, 1, size), queued_on(stream));
}
HIP_API Error hipMemsetD8(void* to, std::uint8_t value, Size count) {
  return submit_call(flat_fill(to, value, 1, count));
}
HIP_API Error hipMemsetD8Async(void* to, std::uint8_t value, Size count, Stream stream) {
  return submit_call(flat_fill(to, value, 1, count), queued_on(stream));
}
HIP_API Error hipMemsetD16(void* to, std::uint16_t value, Size count) {
  return submit_call(flat_fill(to, value, 2, count));
}
HIP_API Error hipMemsetD16Async(void* to, std::uint16_t value, Size count, Stream stream) {
  return submit_call(flat_fill(to, value, 2, count), queued_on(stream));
}
HIP_API Error hipMemsetD32(void* to, int value, Size count) {
  return submit_call(flat_fill(to, value, 4, count));
}
HIP_API Error hipMemsetD32Async(void* to, int value, Size count, Stream stream) {
  return submit_call(flat_fill(to, value, 4, count), queued_on(stream));
}

HIP_API Error hipMemset2D(void* to, Size pitch, int value, Size width, Size height) {
  return fill_3d({to, pitch}, value, {width, height, 1}, {});
}
HIP_API Error hipMemset2DAsync(void* to, Size pitch, int value, Size width, Size height,
                               Stream stream) {
  return fill_3d({to, pitch}, value, {width, height, 1}, queued_on(stream));
}
HIP_API Error hipMemsetD2D8(void* to, Size pitch, std::uint8_t value, Size width, Size height) {
  return submit_call(Fill{to, 1, height, pitch, value, width});
}

HIP_API Error hipMemsetD2D16(void* to, Size pitch, std::uint16_t value, Size width, Size height) {
  return submit_call(Fill{to, 2, height, pitch, value, width});
}

HIP_API Error hipMemsetD2D32(void* to, Size pitch, unsigned value, Size width, Size height) {
  return submit_call(Fill{to, 4, height, pitch, value, width});
}

HIP_API Error hipMemsetD2D8Async(void* to, Size pitch, std::uint8_t value, Size width, Size height,
                                 Stream stream) {
  return submit_call(Fill{to, 1, height, pitch, value, width}, queued_on(stream));
}

HIP_API Error hipMemsetD2D16Async(void* to, Size pitch, std::uint16_t value, Size width,
                                  Size height, Stream stream) {
  return submit_call(Fill{to, 2, height, pitch, value, width}, queued_on(stream));
}

HIP_API Error hipMemsetD2D32Async(void* to, Size pitch, unsigned value, Size width, Size height,
                                  Stream stream) {
  return submit_call(Fill{to, 4, height, pitch, value, width}, queued_on(stream));
}

HIP_API Error hipMemset3D(Pitched to, int value, Size3 extent) {
  return fill_3d(to, value, extent, {});
}
HIP_API Error hipMemset3DAsync(Pitched to, int value, Size3 extent, Stream stream) {
  return fill_3d(to, value, extent, queued_on(stream));
}

}  // namespace wavekiln::hip
