// The variables that a program has registered.
#include "api/hip/operation.h"
#include "api/hip/registry.h"

namespace wavekiln::hip {
namespace {

Error to_symbol(const void* symbol, const void* from, Size size, Size offset, CopyKind kind,
                Timing timing, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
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
    return give(address, TRY(registry().variable(process, symbol)).address());
  });
}

HIP_API Error hipGetSymbolSize(Size* size, const void* symbol) {
  return device_call([&](Process& process) -> Reply {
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
