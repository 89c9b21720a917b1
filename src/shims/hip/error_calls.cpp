#include <utility>

#include "hip_abi/status.h"
#include "shims/hip/api_call.h"

namespace wavekiln::hip {

HIP_API Error hipGetLastError() { return std::exchange(last_error(), hipSuccess); }
HIP_API Error hipPeekAtLastError() { return last_error(); }
HIP_API const char* hipGetErrorName(Error error) { return name_of(error); }
// ROCm 5.2 gives the name here too.
HIP_API const char* hipGetErrorString(Error error) { return name_of(error); }

}  // namespace wavekiln::hip
