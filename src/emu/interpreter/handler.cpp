#include "emu/interpreter/handler.h"

#include <algorithm>

#include "support/host.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

HostSimd best_host_simd() {
  if (__builtin_cpu_supports("x86-64-v4")) return HostSimd::avx512;
  return __builtin_cpu_supports("x86-64-v3") ? HostSimd::avx2 : HostSimd::baseline;
}

struct MergeRows {
  static void run(auto batch, Wave& wave, Row to, unsigned row_count) {
    merge_staged(batch, wave, to, row_count);
  }
};

}  // namespace

Result<HostSimd> choose_host_simd() {
  const std::string wanted = environment("WAVEKILN_EMU_SIMD");
  if (wanted.empty()) return best_host_simd();
  constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};
  const auto* found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    return Diagnostic{Status::invalid_argument, "bad-option",
                      cat("WAVEKILN_EMU_SIMD is ", quote(wanted)),
                      "set it to baseline, avx2 or avx512"};
  }
  return std::min(static_cast<HostSimd>(found - names.begin()), best_host_simd());
}

decltype(Wave::merge) merge_function(HostSimd simd) {
  return function_for_host<MergeRows, decltype(Wave::merge)>(simd);
}

}  // namespace wavekiln::emu
