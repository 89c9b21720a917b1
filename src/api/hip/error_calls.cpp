#include <cctype>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include "api/hip/api_call.h"
#include "api/hip/misses.h"
#include "api/hip/release.h"
#include "runtime/hip_abi/status.h"

namespace wavekiln::hip {
namespace {

// "hipErrorOutOfMemory" reads "out of memory".
const char* in_words(Error error) {
  if (error == hipSuccess) return "no error";
  if (error == hipErrorNoBinaryForGpu)
    return "no kernel image is available for execution on the device";
  static std::mutex mutex;
  static auto& texts = *new std::map<std::string_view, std::string>;
  const std::string_view name = name_of(error);
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = texts.try_emplace(name);
  for (Size at = std::string_view("hipError").size(); is_new && at < name.size(); ++at) {
    if (std::isupper(name[at]) != 0 && std::islower(name[at - 1]) != 0 && !entry->second.empty())
      entry->second += ' ';
    entry->second += static_cast<char>(std::tolower(name[at]));
  }
  return entry->second.c_str();
}

Error give_if_known(const char** out, const char* text, Error error) {
  const bool is_known =
      error == hipErrorUnknown || std::string_view(name_of(error)) != name_of(hipErrorUnknown);
  misses().explain(error);
  offer(out, text);
  return is_known && out != nullptr ? hipSuccess : hipErrorInvalidValue;
}

}  // namespace

HIP_API Error hipGetLastError() { return std::exchange(last_errors().reported, hipSuccess); }
HIP_API Error hipExtGetLastError() { return std::exchange(last_errors().of_last_call, hipSuccess); }
HIP_API Error hipPeekAtLastError() { return last_errors().reported; }
HIP_API const char* hipGetErrorName(Error error) {
  misses().explain(error);
  return name_of(error);
}
// ROCm 5.2 gives the name here too.
HIP_API const char* hipGetErrorString(Error error) {
  misses().explain(error);
  return release() < 6 ? name_of(error) : in_words(error);
}
HIP_API Error hipDrvGetErrorName(Error error, const char** name) {
  return give_if_known(name, name_of(error), error);
}
HIP_API Error hipDrvGetErrorString(Error error, const char** text) {
  return give_if_known(text, in_words(error), error);
}

}  // namespace wavekiln::hip
