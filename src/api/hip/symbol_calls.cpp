// The variables that a program has registered.
#include "api/hip/operation.h"
#include "api/hip/registry.h"
#include "api/hip/release.h"

namespace wavekiln::hip {
namespace {

// ROCm 6 does not work the direction out from the addresses here.
bool is_refused(CopyKind kind, CopyKind opposite) {
  return release() >= 6 && (kind == by_address || kind == host_to_host || kind == opposite);
}

Diagnostic bad_direction(std::string_view wanted) {
  return {Status::invalid_argument, "bad-direction", "a copy of a variable has the wrong kind",
          cat("pass ", wanted, " or hipMemcpyDeviceToDevice")};
}

Error to_symbol(const void* symbol, const void* from, Size size, Size offset, CopyKind kind,
                Timing timing, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (is_refused(kind, device_to_host)) return bad_direction("hipMemcpyHostToDevice");
        return submit(
            process,
            flat_copy(TRY(address_in_symbol(process, symbol, offset, size)), from, size, kind),
            timing);
      },
      function);
}

Error from_symbol(void* to, const void* symbol, Size size, Size offset, CopyKind kind,
                  Timing timing, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (is_refused(kind, host_to_device)) return bad_direction("hipMemcpyDeviceToHost");
        return submit(
            process,
            flat_copy(to, TRY(address_in_symbol(process, symbol, offset, size)), size, kind),
            timing);
      },
      function);
}

}  // namespace

HIP_API Error hipGetSymbolAddress(void** address, const void* symbol) {
  return device_call([&](Process& process) -> Reply {
    if (address == nullptr) return hipErrorInvalidValue;
    return give(address, TRY(registry().variable(process, symbol)).address());
  });
}

HIP_API Error hipGetSymbolSize(Size* size, const void* symbol) {
  return device_call([&](Process& process) -> Reply {
    if (size == nullptr) return hipErrorInvalidValue;
    return give(size, TRY(registry().variable(process, symbol)).size());
  });
}

HIP_API Error hipMemcpyToSymbol(const void* symbol, const void* from, Size size, Size offset,
                                CopyKind kind) {
  return to_symbol(symbol, from, size, offset, kind, {});
}
HIP_API Error hipMemcpyToSymbolAsync(const void* symbol, const void* from, Size size, Size offset,
                                     CopyKind kind, Stream stream) {
  return to_symbol(symbol, from, size, offset, kind, queued_on(stream));
}
HIP_API Error hipMemcpyFromSymbol(void* to, const void* symbol, Size size, Size offset,
                                  CopyKind kind) {
  return from_symbol(to, symbol, size, offset, kind, {});
}
HIP_API Error hipMemcpyFromSymbolAsync(void* to, const void* symbol, Size size, Size offset,
                                       CopyKind kind, Stream stream) {
  return from_symbol(to, symbol, size, offset, kind, queued_on(stream));
}

}  // namespace wavekiln::hip
