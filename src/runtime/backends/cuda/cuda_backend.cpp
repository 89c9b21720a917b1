#include "runtime/backends/cuda/cuda_backend.h"

#include <array>

#include "runtime/backends/cuda/cuda_module.h"
#include "runtime/backends/cuda/cuda_stream.h"
#include "runtime/core/card_choice.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace cuda;

enum DeviceAttribute : int {
  max_threads = 1,
  warp_size = 10,
  multiprocessors = 16,
  major = 75,
  minor = 76,
  most_shared_bytes = 97,
};
constexpr unsigned portable_and_mapped = 3;
// Of every card since compute capability 3.0.
constexpr Dim3 largest_grid{INT32_MAX, UINT16_MAX, UINT16_MAX};

struct CudaMemory final : backend::Memory {
  using Release = Call<void*> Driver::*;

  CudaMemory(Context context, void* allocated, std::size_t bytes, Release how)
      : cuda(context), key(allocated), release(how) {
    address = allocated;
    size = bytes;
  }
  ~CudaMemory() override {
    const InContext current(cuda.driver, cuda.handle);
    cuda->synchronize.raw();
    (cuda.driver->*release).raw(key);
  }

  Context cuda;
  void* key;  // What the driver knows it by. For mapped host memory, not the device's address.
  Release release;
};

class CudaDevice final : public backend::Device {
 public:
  CudaDevice(Context cuda, DeviceInfo info, std::shared_ptr<backend::Stream> stream)
      : cuda_(cuda), info_(std::move(info)), default_stream_(std::move(stream)) {}

  [[nodiscard]] DeviceInfo info() const override { return info_; }

  Result<std::shared_ptr<backend::Module>> load(ByteView image, std::string_view name) override {
    return load_cuda_module(cuda_, info_, image, name);
  }

  Result<std::shared_ptr<backend::Memory>> allocate(std::size_t size, MemoryKind kind) override {
    const bool on_host = kind == MemoryKind::host;
    void* address = nullptr;
    TRY(on_host ? cuda_->host_allocate(&address, size, portable_and_mapped)
                : cuda_->allocate(&address, size));
    return {std::make_shared<CudaMemory>(cuda_, address, size,
                                         on_host ? &Driver::host_free : &Driver::free)};
  }

  Result<std::shared_ptr<backend::Memory>> map_host_memory(void* address,
                                                           std::size_t size) override {
    TRY(cuda_->host_register(address, size, portable_and_mapped));
    const auto memory =
        std::make_shared<CudaMemory>(cuda_, address, size, &Driver::host_unregister);
    TRY(cuda_->host_device_pointer(&memory->address, address, 0));
    return {memory};
  }

  backend::Stream& default_stream() override { return *default_stream_; }
  Result<std::shared_ptr<backend::Stream>> create_stream() override {
    return create_cuda_stream(cuda_);
  }
  Result<> synchronize() override { return cuda_->synchronize(); }

 private:
  Context cuda_;
  DeviceInfo info_;
  std::shared_ptr<backend::Stream> default_stream_;
};

Result<DeviceInfo> describe(const Driver& driver, int ordinal) {
  const auto ask = [&](DeviceAttribute attribute) -> Result<std::uint32_t> {
    int value = 0;
    TRY(driver.device_attribute(&value, attribute, ordinal));
    return value;
  };
  std::array<char, 256> name{};
  TRY(driver.device_name(name.data(), name.size() - 1, ordinal));
  std::size_t memory_bytes = 0;
  TRY(driver.device_memory(&memory_bytes, ordinal));
  return DeviceInfo{.id = cat("cuda:", ordinal),
                    .name = name.data(),
                    .target = cat("sm_", TRY(ask(major)), TRY(ask(minor))),
                    .memory_bytes = memory_bytes,
                    .compute_units = TRY(ask(multiprocessors)),
                    .wave_size = TRY(ask(warp_size)),
                    .max_workgroup_size = TRY(ask(max_threads)),
                    .lds_bytes = TRY(ask(most_shared_bytes)),
                    .max_grid = largest_grid,
                    .max_workitems_per_axis = UINT64_MAX};
}

}  // namespace

Result<std::vector<DeviceInfo>> list_cuda_devices() {
  const Driver& driver = *TRY(open_driver());
  int count = 0;
  Result<> counted = driver.init(0);
  if (counted) counted = driver.device_count(&count);
  if (count <= 0) {
    return Diagnostic{
        Status::no_device, "no-device", "no device: NVIDIA's driver sees no GPU",
        "check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the emulator: --device emu:gfx906",
        counted ? "" : counted.error().message};
  }
  std::vector<DeviceInfo> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices[ordinal] = TRY(describe(driver, ordinal));
  return devices;
}

Result<Device> open_cuda_device(std::string_view number) {
  const auto [ordinal, info] = TRY(choose_card("cuda", number, list_cuda_devices));
  // It is kept for the life of the process, since making it again takes a third of a second.
  Context cuda{TRY(open_driver()), nullptr};
  TRY(cuda.driver->retain_context(&cuda.handle, ordinal));
  return backend::make_device<CudaDevice>(cuda, info, TRY(create_cuda_stream(cuda)));
}

}  // namespace wavekiln
