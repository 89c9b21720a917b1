// An edit to one entry of a bundle runs only on a device that takes that entry.
#pragma once

#include <optional>
#include <span>

#include "formats/target/target_id.h"

namespace wavekiln::cli {

// `held` are the targets of all the bundle's entries.
bool takes_entry(const TargetId& device, const TargetId& entry, std::span<const TargetId> held);
std::optional<TargetId> emulator_that_takes(const TargetId& entry, std::span<const TargetId> held);

}  // namespace wavekiln::cli
