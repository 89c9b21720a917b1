// The emulators that `run` has given this process, after ROCm's variables have had their say.
#pragma once

#include <optional>

#include "formats/target/card.h"

namespace wavekiln {

struct VisibleDevice {
  std::optional<DeviceModel> model;  // Empty if it takes the target of the first code loaded.
  unsigned slot;                     // Its place before any were hidden.

  [[nodiscard]] DeviceModel model_or_default() const;
  [[nodiscard]] unsigned pci_bus() const { return slot + 1; }
  // "GPU-" and 16 digits.
  [[nodiscard]] std::string uuid() const;
};

// All that $WAVEKILN_DEVICE lists, as a kernel driver would see them.
Result<std::vector<VisibleDevice>> installed_devices();

// With ROCR_VISIBLE_DEVICES, HSA_OVERRIDE_GFX_VERSION and HSA_XNACK applied.
Result<std::vector<VisibleDevice>> visible_devices();

// Those that the variable names by number or UUID, up to its first bad item. All if it is not set.
std::vector<VisibleDevice> chosen_by(const char* variable, std::vector<VisibleDevice> devices);

}  // namespace wavekiln
