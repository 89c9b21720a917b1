#include "cli/driver_files.h"

#include <filesystem>
#include <map>

#include "runtime/backends/emu/visible_devices.h"
#include "support/cache.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"

namespace wavekiln::cli {
namespace {

using Files = std::map<std::string, std::string>;

std::string properties(std::initializer_list<std::pair<std::string_view, unsigned>> values) {
  std::string text;
  for (const auto& [name, value] : values) text += cat(name, ' ', value, '\n');
  return text;
}

void add_node(Files& files, unsigned number, std::string_view name, const std::string& facts) {
  const std::string folder = cat("kfd/topology/nodes/", number, '/');
  files[folder + "gpu_id"] = cat(number, '\n');
  files[folder + "name"] = cat(name, '\n');
  files[folder + "properties"] = facts;
}

std::string properties_of(const VisibleDevice& device) {
  const DeviceModel model = device.model_or_default();
  const Processor& processor = model.processor();
  return properties(
      {{"cpu_cores_count", 0},
       {"simd_count", model.card.compute_units * model.simds_per_compute_unit()},
       {"max_waves_per_simd", processor.waves_per_simd()},
       {"lds_size_in_kb", processor.workgroup_lds_bytes() >> 10},
       {"wave_front_size", model.wave_size()},
       {"simd_per_cu", model.simds_per_compute_unit()},
       {"gfx_target_version", processor.major * 10000 + processor.minor * 100 + processor.stepping},
       {"vendor_id", 0x1002},
       {"device_id", model.card.pci_id},
       {"location_id", device.pci_bus() << 8},
       {"domain", 0},
       {"max_engine_clk_fcompute", model.card.clock_mhz},
       {"num_xcc", model.card.dies}});
}

}  // namespace

std::string driver_files() {
  const Result<std::vector<VisibleDevice>> devices = installed_devices();
  if (!devices || cache_folder().empty()) return "";
  Files files{{"device", ""},
              {"module/initstate", "live\n"},
              {"module/holders/.none", ""},
              {"modules", "amdgpu 0 0 - Live 0x0\n"}};
  add_node(
      files, 0, "",
      properties(
          {{"cpu_cores_count", usable_cores()}, {"simd_count", 0}, {"gfx_target_version", 0}}));
  for (const VisibleDevice& device : devices.value())
    add_node(files, device.slot + 1, device.model_or_default().processor().name,
             properties_of(device));

  std::string whole;
  for (const auto& [name, text] : files) whole += name + text;
  const std::filesystem::path folder = cache_folder() / "drivers" / digest(whole);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = folder / name;
    if (!file_exists(path) &&
        !(make_private(path.parent_path()) && write_file(path, as_bytes(text))))
      return "";
  }
  return folder;
}

}  // namespace wavekiln::cli
