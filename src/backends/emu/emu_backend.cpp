#include "backends/emu/emu_backend.h"

#include "backends/emu/emu_device.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic not_emulated(std::span<const TargetId> wanted) {
  std::vector<std::string> missing;
  std::vector<std::string> emulated;
  for (const TargetId& target : wanted) missing.push_back(target.to_string());
  for (const Processor& processor : all_processors()) {
    if (processor.is_emulated) emulated.emplace_back(processor.name);
  }
  return {Status::not_supported, "not-emulated",
          missing.empty() ? "there is no AMD code to run"
                          : cat("the emulator has no ", join(missing, " or ")),
          cat("use one of ", join(emulated))};
}

}  // namespace

Result<Device> open_emulator(std::string_view target) {
  std::optional<TargetId> fixed;
  if (!target.empty()) {
    fixed = TRY(TargetId::parse(target)).as_device();
    if (!fixed->processor->is_emulated) return not_emulated({&*fixed, 1});
  }
  return Device(
      std::make_shared<EmuDevice>(fixed, TRY(emu::Machine::Settings::from_environment())));
}

Result<std::vector<DeviceInfo>> list_emulators() {
  std::vector<DeviceInfo> devices;
  for (const Processor& processor : all_processors()) {
    if (processor.is_emulated)
      devices.push_back(describe_emulator(TargetId{&processor}.as_device()));
  }
  return devices;
}

Result<TargetId> emulated_target_for(std::span<const TargetId> code) {
  for (const TargetId& wanted : code) {
    const Processor& usual = default_emulated_processor();
    const Processor* processor =
        wanted.processor->name == usual.generic ? &usual : wanted.processor;
    if (processor->is_emulated)
      return TargetId{processor, wanted.sramecc, wanted.xnack}.as_device();
  }
  return not_emulated(code);
}

}  // namespace wavekiln
