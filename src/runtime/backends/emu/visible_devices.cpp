#include "runtime/backends/emu/visible_devices.h"

#include <algorithm>

#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// "10.3.0" is gfx1030. A card only pretends, so it has to have that processor's instructions.
Result<const Processor*> overriding(const Processor& real, const std::string& version) {
  for (const Processor& other : all_processors()) {
    if (other.is_generic() || cat(other.major, '.', other.minor, '.', other.stepping) != version)
      continue;
    if (other.family == real.family) return &other;
    return Diagnostic{Status::no_device, "no-device",
                      cat("HSA_OVERRIDE_GFX_VERSION makes a ", real.name, " pose as a ", other.name,
                          ", whose code it cannot run"),
                      "unset the variable, or name a processor of the same generation"};
  }
  return Diagnostic{Status::no_device, "no-device",
                    cat("HSA_OVERRIDE_GFX_VERSION is ", quote(version), ", which is no processor"),
                    "write it as 10.3.0 for gfx1030, or 9.0.10 for gfx90a"};
}

}  // namespace

DeviceModel VisibleDevice::model_or_default() const {
  return model.value_or(DeviceModel::of({&default_emulated_processor()}));
}

std::string VisibleDevice::uuid() const {
  return "GPU-" + hex(0xe100'0000'0000'0000 + slot).substr(2);
}

Result<std::vector<VisibleDevice>> installed_devices() {
  const std::string list = environment("WAVEKILN_DEVICE");
  std::vector<VisibleDevice> devices;
  for (const std::string_view id : split(list, ',')) {
    if (!id.empty() && id != "emu" && !id.starts_with("emu:")) {
      return Diagnostic{
          Status::no_device, "no-device",
          cat("WAVEKILN_DEVICE is ", quote(list), ", but this library is the emulator"),
          "start the program with `wavekiln run --device emu:gfx906 -- PROGRAM`"};
    }
    devices.push_back({.slot = static_cast<unsigned>(devices.size())});
    if (id.size() > 4) devices.back().model = TRY(DeviceModel::parse(id.substr(4)));
  }
  return devices;
}

Result<std::vector<VisibleDevice>> visible_devices() {
  std::vector<VisibleDevice> devices = chosen_by("ROCR_VISIBLE_DEVICES", TRY(installed_devices()));
  const std::string version = environment("HSA_OVERRIDE_GFX_VERSION");
  const std::string xnack = environment("HSA_XNACK");
  for (auto& [model, slot] : devices) {
    if (!model) continue;
    TargetId& target = model->target;
    if (!version.empty()) {
      const Processor* other = TRY(overriding(model->processor(), version));
      if (other != target.processor) target = TargetId{other}.as_device();
    }
    if (target.processor->has_xnack && (xnack == "0" || xnack == "1"))
      target.xnack = xnack == "1" ? Setting::on : Setting::off;
  }
  return devices;
}

std::vector<VisibleDevice> chosen_by(const char* variable, std::vector<VisibleDevice> devices) {
  const std::string list = environment(variable);
  if (list.empty()) return devices;
  std::vector<VisibleDevice> chosen;
  for (const std::string_view item : split(list, ',')) {
    const std::size_t by_uuid =
        std::ranges::find(devices, trim(item), &VisibleDevice::uuid) - devices.begin();
    const std::size_t index = parse_number<std::size_t>(trim(item)).value_or(by_uuid);
    if (index >= devices.size()) break;
    if (std::ranges::count(chosen, devices[index].slot, &VisibleDevice::slot) == 0)
      chosen.push_back(devices[index]);
  }
  return chosen;
}

}  // namespace wavekiln
