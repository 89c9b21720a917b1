#include "runtime/backends/emu/emu_module.h"

#include <unistd.h>

#include <future>
#include <map>

#include "runtime/backends/emu/emu_launch.h"
#include "runtime/core/amd_module.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct OwnLaunch final : emu::PacketOwner {
  explicit OwnLaunch(EmuLaunch launch) : prepared(std::move(launch)) {}
  Result<> run(emu::Machine& /*machine*/, emu::Launch& launch) override {
    return prepared.run(launch, /*submission=*/nullptr);
  }

  EmuLaunch prepared;
};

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
    image_ = TRY(owner_.machine().load(object(), target));
    return run_all("init");
  }

 private:
  // The kernels that call global constructors or destructors. They belong to no stream.
  Result<> run_all(std::string_view kind) {
    for (const KernelMetadata& metadata : object().kernels) {
      if (metadata.kind != kind) continue;
      emu::Signal ended;
      emu::Queue queue(owner_.machine());
      EmuLaunch launch = TRY(EmuLaunch::prepare(owner_, queue, *TRY(code_of(metadata)), {}, {}));
      emu::DispatchPacket packet = launch.packet();
      packet.completion_signal = ended.handle();
      TRY(queue.submit(packet, std::make_unique<OwnLaunch>(std::move(launch))));
      TRY(ended.wait());
    }
    return {};
  }

  Result<const emu::Kernel*> code_of(const KernelMetadata& metadata) {
    return owner_.machine().kernel_at(image_->base() +
                                      object().find_symbol(metadata.symbol)->address);
  }

  Result<std::shared_ptr<backend::Kernel>> load_kernel(const KernelMetadata& metadata) override {
    const std::scoped_lock lock(mutex_);
    const emu::Kernel*& code = kernels_[&metadata];
    if (code == nullptr) code = TRY(code_of(metadata));
    const auto handle = std::make_shared<EmuKernel>();
    handle->code = code;
    return {handle};
  }

  Result<void*> address_of(const Symbol& symbol) override {
    return emu::pointer_to(image_->base() + symbol.address);
  }

  EmuDevice& owner_;
  emu::Machine::LoadedImage image_;
  std::mutex mutex_;
  std::map<const KernelMetadata*, const emu::Kernel*>
      kernels_;  // Spares the search for the symbol.
};

}  // namespace

Result<std::shared_ptr<backend::Module>> load_emu_module(EmuDevice& device, const TargetId& target,
                                                         CodeObject object) {
  const auto module = std::make_shared<EmuModule>(device, std::move(object));
  TRY(module->map(target));
  return {module};
}

}  // namespace wavekiln
