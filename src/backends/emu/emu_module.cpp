#include "backends/emu/emu_module.h"

#include <unistd.h>

#include <future>
#include <map>

#include "runtime/amd_module.h"
#include "support/try.h"

namespace wavekiln {
namespace {

class EmuModule final : public backend::AmdModule {
 public:
  EmuModule(EmuDevice& owner, CodeObject object) : AmdModule(std::move(object)), owner_(owner) {}
  ~EmuModule() override {
    if (!image_) return;
    owner_.drain();
    try {
      if (const Result<> ran = run_all("fini"); !ran) owner_.set_fault(ran.error());
    } catch (const std::exception& no_thread) {
      owner_.set_fault({Status::system_error, "system-error", no_thread.what()});
    }
  }

  Result<> map(const TargetId& target) {
    emu::Machine& machine = owner_.machine();
    image_ = TRY(emu::Image::load(object(), target, machine.memory(), machine.images()));
    return run_all("init");
  }

 private:
  // The kernels that call global constructors or destructors. They belong to no stream, but need a
  // thread that is not the caller's.
  Result<> run_all(std::string_view kind) {
    for (const KernelMetadata& metadata : object().kernels) {
      if (metadata.kind != kind) continue;
      const auto kernel = TRY(owner_.load_kernel(*image_, metadata));
      auto launch = TRY(emu::Launch::prepare(kernel, {}, {}, owner_.machine().host()));
      if (owner_.observer() != nullptr) ++owner_.observer()->ledger.queued;
      const pid_t thread = gettid();
      TRY(std::async(std::launch::async, [&] { return owner_.run(launch, thread); }).get());
    }
    return {};
  }

  Result<std::shared_ptr<backend::Kernel>> load_kernel(const KernelMetadata& metadata) override {
    const std::scoped_lock lock(mutex_);
    if (!kernels_.contains(&metadata)) {
      kernels_.emplace(&metadata, TRY(owner_.load_kernel(*image_, metadata)));
    }
    const auto handle = std::make_shared<EmuKernel>();
    handle->code = &kernels_.at(&metadata);
    return {handle};
  }

  Result<void*> address_of(const Symbol& symbol) override {
    return emu::pointer_to(image_->base() + symbol.address);
  }

  EmuDevice& owner_;
  std::unique_ptr<emu::Image> image_;
  std::mutex mutex_;
  std::map<const KernelMetadata*, emu::Kernel> kernels_;
};

}  // namespace

Result<std::shared_ptr<backend::Module>> load_emu_module(EmuDevice& device, const TargetId& target,
                                                         CodeObject object) {
  const auto module = std::make_shared<EmuModule>(device, std::move(object));
  TRY(module->map(target));
  return {module};
}

}  // namespace wavekiln
