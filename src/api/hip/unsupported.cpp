// A weak definition of every exported function, so that any program starts. Those that no other
// file defines say so by name when they are called.
#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "api/hip/api_call.h"

namespace wavekiln::hip {
namespace {

// These return a pointer, a struct or a number, which the caller would take a status code for.
constexpr std::string_view without_status[] = {
    "amd_dbgapi_get_build_id", "amd_dbgapi_get_build_name", "amd_dbgapi_get_git_hash", "hipApiName",
    "hipGetCmdName",
};

Error refuse(const char* function) {
  const bool needs_card =
      std::ranges::any_of(std::array{"Graphics", "GL", "External"}, [&](const char* part) {
        return std::string_view(function).find(part) != std::string_view::npos;
      });
  const Error error =
      finish_call(function, needs_card ? not_emulated(function) : not_implemented(function));
  if (std::ranges::count(without_status, function) != 0) std::_Exit(1);
  return error;
}

}  // namespace

#define EXPORT(name)                                            \
  HIP_API __attribute__((weak)) Error stub_##name() asm(#name); \
  Error stub_##name() { return refuse(#name); }
#include "exports.inc"

}  // namespace wavekiln::hip
