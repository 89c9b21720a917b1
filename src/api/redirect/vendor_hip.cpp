#include "api/auditor/hip_call.h"
#include "api/auditor/interpose.h"
#include "api/redirect/hooks.h"

#include <algorithm>
#include <tuple>

namespace wavekiln {
namespace {

using enum HipCall::Kind;

constexpr std::array functions{
    std::pair{"__hipRegisterFatBinary", register_binary},
    std::pair{"__hipRegisterFunction", register_kernel},
    std::pair{"hipModuleLoad", load_file},
    std::pair{"hipModuleLoadData", load_image},
    std::pair{"hipModuleLoadDataEx", load_image},
    std::pair{"hipModuleGetFunction", find_kernel},
    std::pair{"hipLaunchKernel", launch_registered},
    std::pair{"hipLaunchKernel_spt", launch_registered},
    std::pair{"hipExtLaunchKernel", launch_registered},
    std::pair{"hipLaunchCooperativeKernel", launch_registered},
    std::pair{"hipModuleLaunchKernel", launch_found},
    std::pair{"hipExtModuleLaunchKernel", launch_found},
};

// Every argument of those is passed as one or two words, and none has more than these. A caller's
// stack is deeper than the words that it did not pass.
using Word = std::uintptr_t;
using Call = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                      Word);

std::array<Call, functions.size()> real;
void (*listener)(const HipCall&) = nullptr;
int watched_release = 0;

template <std::size_t Index, class... Rest>
Word wrapper(Word a, Word b, Word c, Word d, Rest... rest) {
  const Word result = real[Index](a, b, c, d, rest...);
  const auto [name, kind] = functions[Index];
  if (listener != nullptr) listener({kind, watched_release, name, {a, b, c, d}, result});
  return result;
}

}  // namespace

void watch_vendor_hip(const link_map& hip, int release) {
  watched_release = release;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (bare::interpose(hip, functions[Index].first, Call{wrapper<Index>}, real[Index]), ...);
  }(std::make_index_sequence<functions.size()>());
}

void tell_of_hip_calls(const link_map& hsa) {
  listener = std::bit_cast<decltype(listener)>(bare::address_of_symbol(hsa, hip_call_listener));
}

}  // namespace wavekiln
