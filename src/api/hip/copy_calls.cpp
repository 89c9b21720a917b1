#include "api/hip/operation.h"
#include "api/hip/release.h"

namespace wavekiln::hip {
namespace {

// The driver's structs have a field for each kind of memory, and say which one counts.
CopyEnd end_of(const auto& end, Size z, Size height) {
  const bool is_host = end.memory_type == (release() < 6 ? 0 : 1);
  const bool is_array = end.memory_type == (release() < 6 ? 2 : 10);
  return {is_array ? end.array : nullptr,
          {end.x, end.y, z},
          {is_host ? end.host : end.device, end.pitch, 0, height}};
}

Copy as_copy(const Copy& copy) { return copy; }

Copy as_copy(const DriverCopy2D& copy) {
  return {end_of(copy.from, 0, 0), end_of(copy.to, 0, 0), {copy.width, copy.height, 1}};
}

template <class Number>
Copy as_copy(const DriverCopy3D<Number>& copy) {
  return {end_of(copy.from, copy.from.z, copy.from.height),
          end_of(copy.to, copy.to.z, copy.to.height),
          {copy.width, copy.height, copy.depth}};
}

template <class Description>
Error described_call(const Description* copy, Timing timing,
                     const char* function = __builtin_FUNCTION()) {
  return copy != nullptr ? submit_call(as_copy(*copy), timing, function)
                         : finish_call(function, hipErrorInvalidValue);
}

Error driver_call_3d(const void* copy, Timing timing, const char* function = __builtin_FUNCTION()) {
  return release() < 6
             ? described_call(static_cast<const DriverCopy3D<unsigned>*>(copy), timing, function)
             : described_call(static_cast<const DriverCopy3D<Size>*>(copy), timing, function);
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

HIP_API Error hipMemcpy3D(const Copy* copy) { return described_call(copy, {}); }
HIP_API Error hipMemcpy3DAsync(const Copy* copy, Stream stream) {
  return described_call(copy, queued_on(stream));
}
HIP_API Error hipMemcpyParam2D(const DriverCopy2D* copy) { return described_call(copy, {}); }
HIP_API Error hipMemcpyParam2DAsync(const DriverCopy2D* copy, Stream stream) {
  return described_call(copy, queued_on(stream));
}
HIP_API Error hipDrvMemcpy2DUnaligned(const DriverCopy2D* copy) { return described_call(copy, {}); }
HIP_API Error hipDrvMemcpy3D(const void* copy) { return driver_call_3d(copy, {}); }
HIP_API Error hipDrvMemcpy3DAsync(const void* copy, Stream stream) {
  return driver_call_3d(copy, queued_on(stream));
}

}  // namespace wavekiln::hip
