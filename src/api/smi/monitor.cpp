// ROCm's monitoring libraries, as far as programs ask them which devices there are. An emulator has
// no sensors, so whatever would read one fails by name.
#include <algorithm>
#include <cstdio>

#include "runtime/backends/emu/visible_devices.h"

#define SMI_API extern "C" __attribute__((visibility("default"))) int

namespace wavekiln {
namespace {

enum Answer : std::uint8_t { success, invalid_arguments };

const std::vector<VisibleDevice>& devices() {
  static const std::vector<VisibleDevice> all = [] {
    const auto found = installed_devices();
    if (!found) std::fprintf(stderr, "%s\n", found.error().to_string().c_str());
    return found ? found.value() : std::vector<VisibleDevice>();
  }();
  return all;
}

template <class T>
int give(T* out, std::type_identity_t<T> value) {
  if (out == nullptr) return invalid_arguments;
  *out = value;
  return success;
}

int ask(std::size_t index, auto question) {
  return index < devices().size() ? question(devices()[index]) : invalid_arguments;
}

// In libamd_smi, each device has a socket to itself, and one handle names both.
using Handle = const VisibleDevice*;

std::size_t index_of(Handle handle) {
  return std::ranges::find(devices(), handle, [](const VisibleDevice& it) { return &it; }) -
         devices().begin();
}

int list(std::span<const VisibleDevice> wanted, std::uint32_t* count, Handle* handles) {
  if (count == nullptr) return invalid_arguments;
  if (handles != nullptr) {
    wanted = wanted.first(std::min<std::size_t>(*count, wanted.size()));
    for (const VisibleDevice& device : wanted) *handles++ = &device;
  }
  return give(count, wanted.size());
}

int give_text(char* out, std::size_t size, const std::string& text) {
  if (out == nullptr || size == 0) return invalid_arguments;
  std::snprintf(out, size, "%s", text.c_str());
  return success;
}

}  // namespace

SMI_API rsmi_init(std::uint64_t /*flags*/) { return success; }
SMI_API rsmi_shut_down() { return success; }
SMI_API rsmi_num_monitor_devices(std::uint32_t* count) { return give(count, devices().size()); }

SMI_API rsmi_dev_pci_id_get(std::uint32_t index, std::uint64_t* address) {
  return ask(index, [&](const VisibleDevice& it) { return give(address, it.pci_bus() << 8); });
}

SMI_API rsmi_dev_id_get(std::uint32_t index, std::uint16_t* id) {
  return ask(index,
             [&](const VisibleDevice& it) { return give(id, it.model_or_default().card.pci_id); });
}

SMI_API rsmi_dev_name_get(std::uint32_t index, char* name, std::size_t size) {
  return ask(index, [&](const VisibleDevice& it) {
    return give_text(name, size, it.model_or_default().product());
  });
}

SMI_API rsmi_dev_metrics_xcd_counter_get(std::uint32_t index, std::uint16_t* count) {
  return ask(index,
             [&](const VisibleDevice& it) { return give(count, it.model_or_default().card.dies); });
}

SMI_API amdsmi_init(std::uint64_t /*flags*/) { return success; }
SMI_API amdsmi_shut_down() { return success; }

SMI_API amdsmi_get_socket_handles(std::uint32_t* count, Handle* sockets) {
  return list(devices(), count, sockets);
}

SMI_API amdsmi_get_processor_handles(Handle socket, std::uint32_t* count, Handle* processors) {
  return ask(index_of(socket),
             [&](const VisibleDevice& it) { return list({&it, 1}, count, processors); });
}

SMI_API amdsmi_get_processor_type(Handle processor, int* type) {
  constexpr int amd_gpu = 1;
  return ask(index_of(processor), [&](const VisibleDevice&) { return give(type, amd_gpu); });
}

SMI_API amdsmi_get_gpu_bdf_id(Handle processor, std::uint64_t* address) {
  return rsmi_dev_pci_id_get(index_of(processor), address);
}

SMI_API amdsmi_get_gpu_id(Handle processor, std::uint16_t* id) {
  return rsmi_dev_id_get(index_of(processor), id);
}

SMI_API amdsmi_get_gpu_xcd_counter(Handle processor, std::uint16_t* count) {
  return rsmi_dev_metrics_xcd_counter_get(index_of(processor), count);
}

}  // namespace wavekiln
