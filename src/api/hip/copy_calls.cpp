#include "api/hip/operation.h"

namespace wavekiln::hip {
namespace {

Error refuse_null(const char* function = __builtin_FUNCTION()) {
  return finish_call(function, hipErrorInvalidValue);
}

Error call_2d(const DriverCopy2D* copy, Timing timing,
              const char* function = __builtin_FUNCTION()) {
  return copy != nullptr ? submit_call(as_copy(*copy), timing, function) : refuse_null(function);
}

Error call_3d(const Copy* copy, Timing timing, const char* function = __builtin_FUNCTION()) {
  return copy != nullptr ? submit_call(*copy, timing, function) : refuse_null(function);
}

Error driver_call_3d(const void* copy, Timing timing, const char* function = __builtin_FUNCTION()) {
  return copy != nullptr ? submit_call(as_copy_3d(copy), timing, function) : refuse_null(function);
}

}  // namespace

HIP_API Error hipMemcpy(void* to, const void* from, Size size, CopyKind kind) {
  return submit_call(flat_copy(to, from, size, kind));
}
HIP_API Error hipMemcpyWithStream(void* to, const void* from, Size size, CopyKind kind,
                                  Stream stream) {
  return submit_call(flat_copy(to, from, size, kind), {stream, Wait::unless_captured});
}
HIP_API Error hipMemcpyAsync(void* to, const void* from, Size size, CopyKind kind, Stream stream) {
  return submit_call(flat_copy(to, from, size, kind), queued_on(stream));
}
HIP_API Error hipMemcpyHtoD(void* to, const void* from, Size size) {
  return submit_call(flat_copy(to, from, size, host_to_device));
}
HIP_API Error hipMemcpyHtoDAsync(void* to, const void* from, Size size, Stream stream) {
  return submit_call(flat_copy(to, from, size, host_to_device), queued_on(stream));
}
HIP_API Error hipMemcpyDtoH(void* to, const void* from, Size size) {
  return submit_call(flat_copy(to, from, size, device_to_host));
}
HIP_API Error hipMemcpyDtoHAsync(void* to, const void* from, Size size, Stream stream) {
  return submit_call(flat_copy(to, from, size, device_to_host), queued_on(stream));
}
HIP_API Error hipMemcpyDtoD(void* to, const void* from, Size size) {
  return submit_call(flat_copy(to, from, size, device_to_device));
}
HIP_API Error hipMemcpyDtoDAsync(void* to, const void* from, Size size, Stream stream) {
  return submit_call(flat_copy(to, from, size, device_to_device), queued_on(stream));
}

HIP_API Error hipMemcpy2D(void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                          Size height, CopyKind kind) {
  return submit_call(pitched_copy(to, to_pitch, from, from_pitch, width, height, kind));
}
HIP_API Error hipMemcpy2DAsync(void* to, Size to_pitch, const void* from, Size from_pitch,
                               Size width, Size height, CopyKind kind, Stream stream) {
  return submit_call(pitched_copy(to, to_pitch, from, from_pitch, width, height, kind),
                     queued_on(stream));
}

HIP_API Error hipMemcpy3D(const Copy* copy) { return call_3d(copy, {}); }

HIP_API Error hipMemcpy3DAsync(const Copy* copy, Stream stream) {
  return call_3d(copy, queued_on(stream));
}

HIP_API Error hipMemcpyParam2D(const DriverCopy2D* copy) { return call_2d(copy, {}); }

HIP_API Error hipMemcpyParam2DAsync(const DriverCopy2D* copy, Stream stream) {
  return call_2d(copy, queued_on(stream));
}

HIP_API Error hipDrvMemcpy2DUnaligned(const DriverCopy2D* copy) { return call_2d(copy, {}); }

HIP_API Error hipDrvMemcpy3D(const void* copy) { return driver_call_3d(copy, {}); }
HIP_API Error hipDrvMemcpy3DAsync(const void* copy, Stream stream) {
  return driver_call_3d(copy, queued_on(stream));
}

}  // namespace wavekiln::hip
