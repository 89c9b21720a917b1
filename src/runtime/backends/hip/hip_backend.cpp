#include "runtime/backends/hip/hip_backend.h"

#include <unistd.h>

#include "diagnose/loader_rules.h"
#include "formats/target/target_id.h"
#include "runtime/backends/hip/hip_stream.h"
#include "runtime/core/amd_module.h"
#include "runtime/core/card_choice.h"
#include "runtime/hip_abi/status.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using hip::Context;

class HipModule final : public backend::AmdModule {
 public:
  HipModule(Context hip, CodeObject object) : AmdModule(std::move(object)), hip_(hip) {}
  ~HipModule() override {
    if (module_ != nullptr) hip_->module_unload.raw(module_);
  }

  Result<> load() {
    Result<> loaded = hip_->module_load_data(&module_, object().bytes.data());
    if (loaded) return loaded;
    // The file has passed the newest loader's rules, so the likely cause is an older loader.
    Diagnostic error = loaded.error();
    error.fix = cat(object().name, " is code object v", object().version, " for ",
                    object().target.to_string(),
                    "; if this ROCm is older than that, build it with --code-object-version 4");
    return error;
  }

 private:
  Result<std::shared_ptr<backend::Kernel>> load_kernel(const KernelMetadata& metadata) override {
    const auto kernel = std::make_shared<hip::HipKernel>();
    TRY(hip_->module_get_function(&kernel->function, module_, metadata.name.c_str()));
    return {kernel};
  }

  Result<void*> address_of(const Symbol& variable) override {
    void* address = nullptr;
    std::size_t size = 0;
    TRY(hip_->module_get_global(&address, &size, module_, variable.name.c_str()));
    return address;
  }

  Context hip_;
  hip::Module module_ = nullptr;
};

struct HipMemory final : backend::Memory {
  using Release = hip::Call<void*> hip::Library::*;

  HipMemory(Context context, void* allocated, std::size_t bytes, Release how)
      : hip(context), key(allocated), release(how) {
    address = allocated;
    size = bytes;
  }
  ~HipMemory() override {
    const hip::OnDevice current(hip.library, hip.ordinal);
    (hip.library->*release).raw(key);
  }

  Context hip;
  void* key;  // What HIP knows it by. For mapped host memory, not the device's address.
  Release release;
};

class HipDevice final : public backend::Device {
 public:
  HipDevice(Context hip, DeviceInfo info, TargetId target, std::shared_ptr<backend::Stream> stream)
      : hip_(hip), info_(std::move(info)), target_(target), default_stream_(std::move(stream)) {}

  [[nodiscard]] DeviceInfo info() const override { return info_; }

  // Choosing from a bundle here gives the reason for a refusal, and lets a runtime that predates
  // compressed bundles load them.
  Result<std::shared_ptr<backend::Module>> load(ByteView image, std::string_view name) override {
    const auto module = std::make_shared<HipModule>(hip_, TRY(select_code(image, name, target_)));
    TRY(module->load());
    return {module};
  }

  Result<std::shared_ptr<backend::Memory>> allocate(std::size_t size, MemoryKind kind) override {
    const bool on_host = kind == MemoryKind::host;
    void* address = nullptr;
    TRY(on_host ? hip_->host_malloc(&address, size, 0) : hip_->malloc(&address, size));
    return {std::make_shared<HipMemory>(hip_, address, size,
                                        on_host ? &hip::Library::host_free : &hip::Library::free)};
  }

  Result<std::shared_ptr<backend::Memory>> map_host_memory(void* address,
                                                           std::size_t size) override {
    // ROCm 6 would take it twice, and then release it with the first of the two.
    if (void* known = nullptr; hip_->host_get_device_pointer(&known, address, 0)) {
      return Diagnostic{Status::invalid_argument, "already-mapped", "that memory is mapped already",
                        "use the buffer that it has"};
    }
    TRY(hip_->host_register(address, size, 0));
    const auto memory =
        std::make_shared<HipMemory>(hip_, address, size, &hip::Library::host_unregister);
    TRY(hip_->host_get_device_pointer(&memory->address, address, 0));
    return {memory};
  }

  backend::Stream& default_stream() override { return *default_stream_; }
  Result<std::shared_ptr<backend::Stream>> create_stream() override {
    return create_hip_stream(hip_);
  }
  Result<> synchronize() override { return hip_->device_synchronize(); }

 private:
  Context hip_;
  DeviceInfo info_;
  TargetId target_;
  std::shared_ptr<backend::Stream> default_stream_;
};

Diagnostic no_card(const hip::Library& library, hip::Error error) {
  const bool has_driver = access("/dev/kfd", F_OK) == 0;
  const bool may_use_driver = access("/dev/kfd", R_OK | W_OK) == 0;
  return {Status::no_device, "no-device", "no device: the HIP runtime sees no AMD GPU",
          has_driver && !may_use_driver
              ? "add this user to the group that owns /dev/kfd, usually 'render'"
              : "with no card, use the emulator: --device emu:gfx906",
          cat("loaded ", library.path, "\nhipGetDeviceCount returned ", hip::name_of(error),
              has_driver ? "" : "\n/dev/kfd does not exist, so the amdgpu driver is not running")};
}

Result<DeviceInfo> describe(const hip::Library& library, int ordinal) {
  hip::DeviceProperties properties{};
  TRY(library.get_device_properties(&properties, ordinal));
  const Result<TargetId> target = TargetId::parse(properties.gcn_arch_name.data());
  const std::uint32_t height = target ? target.value().processor->max_grid_height() : UINT32_MAX;
  return DeviceInfo{
      .id = cat("hip:", ordinal),
      .name = properties.name.data(),
      .target = properties.gcn_arch_name.data(),
      .memory_bytes = properties.total_global_memory,
      .compute_units = static_cast<std::uint32_t>(properties.multiprocessor_count),
      .wave_size = static_cast<std::uint32_t>(properties.warp_size),
      .max_workgroup_size = static_cast<std::uint32_t>(properties.max_threads_per_block),
      .lds_bytes = static_cast<std::uint32_t>(properties.shared_memory_per_block),
      .max_grid = {UINT32_MAX, height, height}};
}

}  // namespace

Result<std::vector<DeviceInfo>> list_hip_devices() {
  const hip::Library& library = *TRY(hip::open_library());
  int count = 0;
  const hip::Error error = library.get_device_count.raw(&count);
  if (error != hip::hipSuccess || count <= 0) return no_card(library, error);
  std::vector<DeviceInfo> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices[ordinal] = TRY(describe(library, ordinal));
  return devices;
}

Result<Device> open_hip_device(std::string_view number) {
  const auto [ordinal, info] = TRY(choose_card("hip", number, list_hip_devices));
  const Context hip{TRY(hip::open_library()), ordinal};
  const TargetId target = TRY(TargetId::parse(info.target));
  return backend::make_device<HipDevice>(hip, info, target, TRY(create_hip_stream(hip)));
}

}  // namespace wavekiln
