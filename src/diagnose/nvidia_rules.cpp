#include "diagnose/nvidia_rules.h"

#include <algorithm>
#include <tuple>

#include "diagnose/lookup.h"
#include "support/text.h"

namespace wavekiln::nvidia {

Result<const Code*> choose_code(std::span<const Code> code, const NvidiaTarget& device,
                                std::string_view name) {
  // The driver prefers the newest cubin, and falls back on the newest PTX.
  const auto best = std::ranges::max_element(code, {}, [&](const Code& each) {
    return std::tuple(device.runs(each.target, each.is_ptx), !each.is_ptx, each.target.number);
  });
  if (best != code.end() && device.runs(best->target, best->is_ptx)) return &*best;

  std::vector<std::string> held;
  for (const Code& each : code)
    held.push_back(cat(each.is_ptx ? "PTX" : "a cubin", " for ", each.target.to_string()));
  return Diagnostic{Status::no_code_for_device, "target-mismatch",
                    cat(name, " has ", join(held), ", but the device is ", device.to_string()),
                    cat("build it with --target ", device.to_string(),
                        ", or as a fatbin for an older target, whose PTX the driver compiles")};
}

Result<const KernelMetadata*> look_up_kernel(const Contents& contents, std::string_view place,
                                             std::string_view name) {
  std::vector<std::string> known;
  for (const KernelMetadata& kernel : contents.kernels) {
    if (kernel.name == name) return &kernel;
    known.push_back(kernel.name);
  }
  if (std::ranges::count(contents.functions, name) == 0) return no_such_kernel(place, name, known);
  return Diagnostic{Status::not_found, "not-a-kernel",
                    cat(quote(name), " is in ", place, ", but as an ordinary function"),
                    "define it with the ptx_kernel calling convention"};
}

}  // namespace wavekiln::nvidia
