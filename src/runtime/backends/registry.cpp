// The list of backends, and the choice among their devices.
#include "runtime/backends/registry.h"

#include <algorithm>

#include "diagnose/loader_rules.h"
#include "diagnose/nvidia_rules.h"
#include "runtime/backends/cuda/cuda_backend.h"
#include "runtime/backends/emu/emu_backend.h"
#include "runtime/backends/hip/hip_backend.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct Backend {
  std::string_view name;
  Result<Device> (*open)(std::string_view selector);
  Result<std::vector<DeviceInfo>> (*list)();
};

// An AMD card that is opened under `run` is the drop-in library, and so can be watched.
Result<Device> open_unwatched_card(std::string_view number) {
  Device card = TRY(open_cuda_device(number));
  note_card_opened();
  return card;
}

constexpr Backend backends[] = {
    {"emu",
     [](std::string_view target) -> Result<Device> { return TRY(Emulator::open(target)).device(); },
     list_emulators},
    {"hip", open_hip_device, list_hip_devices},
    {"cuda", open_unwatched_card, list_cuda_devices},
};

bool runs_any(const DeviceInfo& card, std::span<const TargetId> targets) {
  const auto own = TargetId::parse(card.target);
  return targets.empty() || (own && std::ranges::any_of(targets, [&](const TargetId& code) {
                               return own->runs(code);
                             }));
}

}  // namespace

Result<Device> open_device(std::string_view id) {
  const std::string_view name = id.substr(0, id.find(':'));
  const auto* backend = std::ranges::find(backends, name, &Backend::name);
  if (backend != std::end(backends))
    return backend->open(id.substr(std::min(name.size() + 1, id.size())));
  return Diagnostic{
      Status::invalid_argument, "unknown-device", cat("there is no backend named ", quote(name)),
      TargetId::parse(id)
          ? cat("did you mean emu:", id, '?')
          : "use emu:TARGET, hip:NUMBER or cuda:NUMBER, as `wavekiln devices` lists them"};
}

Result<std::string> choose_device(std::span<const TargetId> targets) {
  if (const auto cards = list_hip_devices()) {
    for (const DeviceInfo& card : cards.value()) {
      if (runs_any(card, targets)) return card.id;
    }
  }
  return choose_emulator(targets);
}

Result<std::string> choose_emulator(std::span<const TargetId> targets) {
  if (targets.empty()) return std::string("emu");
  return "emu:" + TRY(emulated_target_for(targets)).to_string();
}

Result<DeviceInfo> describe_device(std::string_view id) {
  for (const Backend& backend : backends) {
    if (backend.list == list_emulators || !id.starts_with(cat(backend.name, ':'))) continue;
    for (const DeviceInfo& card : TRY(backend.list())) {
      if (card.id == id) return card;
    }
  }
  return TRY(open_device(id)).info();
}

Result<std::string> choose_device_for_source(std::string_view target) {
  if (vendor_of(target) == Vendor::nvidia) return TRY(list_cuda_devices()).front().id;
  if (!target.empty()) return choose_device(std::array{TRY(TargetId::parse(target))});
  for (const auto list : {list_hip_devices, list_cuda_devices}) {
    if (const auto cards = list()) return cards->front().id;
  }
  return cat("emu:", default_emulated_processor().name);
}

std::vector<std::string> processors_of_cards() {
  std::vector<std::string> names;
  const auto cards = list_hip_devices();
  if (!cards) return names;
  for (const DeviceInfo& card : cards.value()) {
    const std::string name = card.target.substr(0, card.target.find(':'));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

Result<Device> open_device_for(ByteView image, std::string_view name) {
  if (nvidia::is_image(image)) {
    const std::vector<nvidia::Code> code = TRY(nvidia::code_in(image, name));
    for (const DeviceInfo& card : TRY(list_cuda_devices())) {
      if (nvidia::choose_code(code, TRY(NvidiaTarget::parse(card.target)), name))
        return open_device(card.id);
    }
    // Loading it there explains why not.
    return open_device("cuda:0");
  }
  return open_device(TRY(choose_device(TRY(targets_in(image, name)))));
}

std::vector<BackendReport> list_devices() {
  std::vector<BackendReport> reports;
  for (const Backend& backend : backends)
    reports.push_back({std::string(backend.name), backend.list()});
  return reports;
}

}  // namespace wavekiln
