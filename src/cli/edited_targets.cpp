#include "cli/edited_targets.h"

#include <ranges>

#include "diagnose/loader_rules.h"

namespace wavekiln::cli {

bool takes_entry(const TargetId& device, const TargetId& entry, std::span<const TargetId> held) {
  std::vector<BundleEntry> entries;
  for (const TargetId& target : held) entries.push_back({target, {}});
  const Result<BundleEntry> chosen = choose_entry(entries, "", device);
  return chosen && chosen->target == entry;
}

std::optional<TargetId> emulator_that_takes(const TargetId& entry, std::span<const TargetId> held) {
  for (const Processor& processor : all_processors() | std::views::reverse) {
    const TargetId device = TargetId{&processor, entry.sramecc, entry.xnack}.as_device();
    if (processor.is_emulated() && takes_entry(device, entry, held)) return device;
  }
  return std::nullopt;
}

}  // namespace wavekiln::cli
