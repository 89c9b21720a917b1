// Copies and fills.
#include "shims/hip/copy.h"
#include "shims/hip/streams.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

// One end of a copy: `rows` runs of `width` bytes, `pitch` apart.
struct Extent {
  std::size_t width;
  std::size_t rows = 1;

  [[nodiscard]] std::size_t span(std::size_t pitch) const { return (rows - 1) * pitch + width; }
};

// The bytes as a slice of their allocation. Empty for the host's ordinary memory.
Result<std::optional<Buffer>> locate(Process& process, const void* address, std::size_t size,
                                     bool is_on_device) {
  if (const auto allocation = process.allocations.holding(address)) {
    return std::optional(TRY(allocation->buffer.slice(allocation->offset_of(address), size)));
  }
  if (!is_on_device) return std::optional<Buffer>();
  return Diagnostic{Status::invalid_argument, "bad-address",
                    cat(hex(reinterpret_cast<std::uintptr_t>(address)), " is not device memory"),
                    "check the direction of the copy, and that the memory has not been freed"};
}

Reply copy_rows(Process& process, void* to, std::size_t to_pitch, const void* from,
                std::size_t from_pitch, Extent extent, CopyKind kind, Timing timing) {
  if (extent.width == 0 || extent.rows == 0) return hipSuccess;
  if (to == nullptr || from == nullptr) return hipErrorInvalidValue;
  if (kind < host_to_host || kind > by_address) return hipErrorInvalidMemcpyDirection;
  if (extent.width > to_pitch || extent.width > from_pitch) return hipErrorInvalidPitchValue;

  // ROCm goes by the addresses, and programs get away with naming the opposite direction. Only when
  // neither address is known does the direction show that something is wrong.
  const auto source = TRY(locate(process, from, extent.span(from_pitch), kind == device_to_device));
  const bool needs_device = kind == device_to_device || (!source && kind == host_to_device);
  const auto destination = TRY(locate(process, to, extent.span(to_pitch), needs_device));
  if (!destination && kind == device_to_host) TRY(locate(process, from, 1, true));

  const wavekiln::Stream stream = TRY(stream_for_work(process, timing.stream));
  for (std::size_t row = 0; row < extent.rows; ++row) {
    TRY(stream.copy(static_cast<std::byte*>(to) + row * to_pitch,
                    static_cast<const std::byte*>(from) + row * from_pitch, extent.width));
  }
  // Callers may reuse memory that is not pinned as soon as the call returns.
  return timing.waits || !source || !destination ? stream.synchronize() : Result<>();
}

template <class T>
Reply fill_rows(Process& process, void* to, std::size_t pitch, T value, Extent extent,
                Timing timing) {
  if (extent.width == 0 || extent.rows == 0) return hipSuccess;
  if (extent.width > pitch) return hipErrorInvalidValue;
  const auto whole = TRY(locate(process, to, extent.span(pitch), true));
  if (!whole) return hipErrorInvalidValue;
  const wavekiln::Stream stream = TRY(stream_for_work(process, timing.stream));
  for (std::size_t row = 0; row < extent.rows; ++row) {
    TRY(stream.fill(TRY(whole->slice(row * pitch, extent.width)),
                    std::as_bytes(std::span(&value, 1))));
  }
  return timing.waits ? stream.synchronize() : Result<>();
}

Error copy_call(void* to, const void* from, std::size_t size, CopyKind kind, Timing timing = {},
                const char* function = __builtin_FUNCTION()) {
  return device_call([&](Process& process) { return copy(process, to, from, size, kind, timing); },
                     function);
}

template <class T>
Error fill_call(void* to, T value, std::size_t count, Timing timing = {},
                const char* function = __builtin_FUNCTION()) {
  const std::size_t size = std::min(count, SIZE_MAX / sizeof(T)) * sizeof(T);
  return device_call(
      [&](Process& process) { return fill_rows(process, to, size, value, {size}, timing); },
      function);
}

}  // namespace

Reply copy(Process& process, void* to, const void* from, std::size_t size, CopyKind kind,
           Timing timing) {
  return copy_rows(process, to, size, from, size, {size}, kind, timing);
}

using Size = std::size_t;

HIP_API Error hipMemcpy(void* to, const void* from, Size size, CopyKind kind) {
  return copy_call(to, from, size, kind);
}
HIP_API Error hipMemcpyWithStream(void* to, const void* from, Size size, CopyKind kind,
                                  Stream stream) {
  return copy_call(to, from, size, kind, {stream});
}
HIP_API Error hipMemcpyAsync(void* to, const void* from, Size size, CopyKind kind, Stream stream) {
  return copy_call(to, from, size, kind, queued_on(stream));
}
HIP_API Error hipMemcpyHtoD(void* to, const void* from, Size size) {
  return copy_call(to, from, size, host_to_device);
}
HIP_API Error hipMemcpyDtoH(void* to, const void* from, Size size) {
  return copy_call(to, from, size, device_to_host);
}
HIP_API Error hipMemcpyDtoD(void* to, const void* from, Size size) {
  return copy_call(to, from, size, device_to_device);
}
HIP_API Error hipMemcpyHtoDAsync(void* to, const void* from, Size size, Stream stream) {
  return copy_call(to, from, size, host_to_device, queued_on(stream));
}
HIP_API Error hipMemcpyDtoHAsync(void* to, const void* from, Size size, Stream stream) {
  return copy_call(to, from, size, device_to_host, queued_on(stream));
}
HIP_API Error hipMemcpyDtoDAsync(void* to, const void* from, Size size, Stream stream) {
  return copy_call(to, from, size, device_to_device, queued_on(stream));
}

HIP_API Error hipMemcpy2D(void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                          Size height, CopyKind kind) {
  return device_call([&](Process& process) {
    return copy_rows(process, to, to_pitch, from, from_pitch, {width, height}, kind, {});
  });
}

HIP_API Error hipMemcpy2DAsync(void* to, Size to_pitch, const void* from, Size from_pitch,
                               Size width, Size height, CopyKind kind, Stream stream) {
  return device_call([&](Process& process) {
    return copy_rows(process, to, to_pitch, from, from_pitch, {width, height}, kind,
                     queued_on(stream));
  });
}

HIP_API Error hipMemset(void* to, int value, Size size) {
  return fill_call<std::uint8_t>(to, value, size);
}
HIP_API Error hipMemsetAsync(void* to, int value, Size size, Stream stream) {
  return fill_call<std::uint8_t>(to, value, size, queued_on(stream));
}
HIP_API Error hipMemsetD8(void* to, std::uint8_t value, Size count) {
  return fill_call(to, value, count);
}
HIP_API Error hipMemsetD8Async(void* to, std::uint8_t value, Size count, Stream stream) {
  return fill_call(to, value, count, queued_on(stream));
}
HIP_API Error hipMemsetD16(void* to, std::uint16_t value, Size count) {
  return fill_call(to, value, count);
}
HIP_API Error hipMemsetD16Async(void* to, std::uint16_t value, Size count, Stream stream) {
  return fill_call(to, value, count, queued_on(stream));
}
HIP_API Error hipMemsetD32(void* to, int value, Size count) { return fill_call(to, value, count); }
HIP_API Error hipMemsetD32Async(void* to, int value, Size count, Stream stream) {
  return fill_call(to, value, count, queued_on(stream));
}

HIP_API Error hipMemset2D(void* to, Size pitch, int value, Size width, Size height) {
  return device_call([&](Process& process) {
    return fill_rows<std::uint8_t>(process, to, pitch, value, {width, height}, {});
  });
}

HIP_API Error hipMemset2DAsync(void* to, Size pitch, int value, Size width, Size height,
                               Stream stream) {
  return device_call([&](Process& process) {
    return fill_rows<std::uint8_t>(process, to, pitch, value, {width, height}, queued_on(stream));
  });
}

}  // namespace wavekiln::hip
