#include "cli/check_nvidia.h"

#include <algorithm>

#include "diagnose/nvidia_rules.h"
#include "support/text.h"

namespace wavekiln::cli {
namespace {

using nvidia::Code;

std::vector<std::span<const Code>> by_fatbin(std::span<const Code> code) {
  std::vector<std::span<const Code>> fatbins;
  for (auto next = code.begin(); next != code.end(); next = fatbins.back().end())
    fatbins.emplace_back(next, std::ranges::upper_bound(code, next->bundle, {}, &Code::bundle));
  return fatbins;
}

}  // namespace

Examination examine_nvidia(std::span<const Code> code, const std::string& path,
                           const std::optional<NvidiaTarget>& device,
                           std::span<const std::string> kernels) {
  Examination result;
  nvidia::Contents all;
  const auto fatbins = by_fatbin(code);
  for (std::span<const Code> chosen : fatbins) {
    const std::string name = fatbins.size() == 1
                                 ? quote(path)
                                 : cat("fatbin ", chosen.front().bundle, " of ", quote(path));
    if (device) {
      // After a mismatch, the names are still worth looking up.
      const Result<const Code*> best = choose_code(chosen, *device, name);
      if (best) chosen = {best.value(), 1};
      if (!best) result.findings.push_back({best.error()});
    }
    for (const Code& each : chosen) {
      Result<nvidia::Contents> contents = contents_of(each, name);
      if (!contents) {
        result.findings.push_back(
            {.diagnostic = contents.error(), .target = each.target.to_string()});
        continue;
      }
      ++result.objects;
      std::ranges::move(contents->kernels, std::back_inserter(all.kernels));
      std::ranges::move(contents->functions, std::back_inserter(all.functions));
    }
  }
  if (result.objects == 0) return result;

  result.kernels = std::ranges::count_if(all.kernels, [&](const KernelMetadata& kernel) {
    return kernels.empty() || std::ranges::count(kernels, kernel.name) != 0;
  });
  std::ranges::sort(all.kernels, {}, &KernelMetadata::name);
  const auto repeats = std::ranges::unique(all.kernels, {}, &KernelMetadata::name);
  all.kernels.erase(repeats.begin(), repeats.end());
  if (kernels.empty() && all.kernels.empty())
    kernels = std::span(all.functions).first(all.functions.empty() ? 0 : 1);
  for (const std::string& name : kernels) {
    if (const auto kernel = look_up_kernel(all, quote(path), name); !kernel)
      result.findings.push_back({kernel.error(), name});
  }
  return result;
}

}  // namespace wavekiln::cli
