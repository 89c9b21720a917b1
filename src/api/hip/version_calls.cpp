// Which HIP this is, and finding its functions by name.
#include <dlfcn.h>
#include "api/hip/api_call.h"
#include "api/hip/release.h"
#include "support/text.h"

namespace wavekiln::hip {
namespace {

// ROCm 5.2.3, 6.4.3 and 7.1, whose interfaces these are.
int hip_version() { return std::array{50'221'153, 60'443'484, 70'100'000}[release() - 5]; }

void* own_function(const std::string& name) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&own_function), &self);
  return dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name.c_str());
}

}  // namespace

HIP_API Error hipDriverGetVersion(int* version) {
  return api_call([&] { return give(version, hip_version()); });
}
HIP_API Error hipRuntimeGetVersion(int* version) {
  return api_call([&] { return give(version, hip_version()); });
}

HIP_API Error hipGetProcAddress(const char* name, void** address, int version,
                                std::uint64_t /*flags*/, int* outcome) {
  return api_call([&] {
    if (name == nullptr || address == nullptr) return hipErrorInvalidValue;
    *address = version >= 600 ? own_function(cat(name, "R0600")) : nullptr;
    if (*address == nullptr && std::string_view(name).starts_with("hip"))
      *address = own_function(name);
    offer(outcome, *address != nullptr ? 0 : 1);
    return *address != nullptr ? hipSuccess : hipErrorInvalidValue;
  });
}

HIP_API Error hipGetDriverEntryPoint(const char* name, void** address, std::uint64_t flags,
                                     int* outcome) {
  constexpr std::uint64_t per_thread_default = 2;
  if (name != nullptr && flags == per_thread_default &&
      hipGetProcAddress(cat(name, "_spt").c_str(), address, 0, 0, outcome) == hipSuccess)
    return hipSuccess;
  return hipGetProcAddress(name, address, hip_version(), 0, outcome);
}

}  // namespace wavekiln::hip
