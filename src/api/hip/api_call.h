// The frame around every HIP function: it turns a diagnostic into HIP's status code, prints the
// cause and the fix that the code leaves out, and remembers the status for hipGetLastError.
#pragma once

#include <new>
#include <optional>

#include "runtime/hip_abi/abi.h"
#include "wavekiln/result.h"

#define HIP_API extern "C" __attribute__((visibility("default")))

namespace wavekiln::hip {

using Size = std::size_t;

// How a call ended. A bare code is returned quietly, since programs provoke many on purpose.
struct Reply {
  Reply(Error error) : code(error) {}
  Reply(const Diagnostic& problem);
  Reply(const Result<>& result) : Reply(result ? Reply(hipSuccess) : Reply(result.error())) {}

  Error code;
  std::optional<Diagnostic> explanation;
};

void print_explanation(const char* function, Error code, const Diagnostic& explanation);
Error finish_call(const char* function, const Reply& reply);
// Of the calling thread: the status of its last call, and what hipGetLastError would give.
struct LastErrors {
  Error of_last_call = hipSuccess;
  Error reported = hipSuccess;
};
LastErrors& last_errors();

template <class Body>
Error api_call(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    return finish_call(function, body());
  } catch (const std::bad_alloc&) {
    return finish_call(function, hipErrorOutOfMemory);
  } catch (const std::exception& error) {
    return finish_call(function, Diagnostic{Status::system_error, "system-error", error.what()});
  }
}

// For the many calls that only hand back a value.
template <class T>
Reply give(T* out, std::type_identity_t<T> value) {
  if (out == nullptr) return hipErrorInvalidValue;
  *out = value;
  return hipSuccess;
}

// For a result that the caller need not want.
template <class T>
void offer(T* out, std::type_identity_t<T> value) {
  if (out != nullptr) *out = value;
}

Diagnostic not_implemented(std::string_view what);
// For what AMD's HIP lacks too on an emulated device.
Diagnostic not_emulated(std::string_view what);

Diagnostic bad_argument(std::string rule, std::string message, std::string fix);

}  // namespace wavekiln::hip
