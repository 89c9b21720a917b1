#pragma once

#include <span>

#include "formats/target/target_id.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

// The id of the first card that runs one of the targets, else of an emulator that
// does. With no targets, any card will do, else the emulator that follows the code.
Result<std::string> choose_device(std::span<const TargetId> targets);
Result<std::string> choose_emulator(std::span<const TargetId> targets);

// For code that is yet to be compiled, for `target` or for anything: a card, else an emulator.
Result<std::string> choose_device_for_source(std::string_view target = "");

// Without opening a card, which takes long.
Result<DeviceInfo> describe_device(std::string_view id);

// Each once. Empty if there is no card.
std::vector<std::string> processors_of_cards();

}  // namespace wavekiln
