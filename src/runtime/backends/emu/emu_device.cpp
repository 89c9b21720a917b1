#include "runtime/backends/emu/emu_device.h"

#include "diagnose/loader_rules.h"
#include "runtime/backends/emu/emu_backend.h"
#include "runtime/backends/emu/emu_module.h"
#include "runtime/backends/emu/emu_stream.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

class EmuDevice::Memory final : public backend::Memory {
 public:
  Memory(EmuDevice& owner, std::unique_ptr<emu::AddressSpace::Claim> claim, std::size_t bytes)
      : owner_(owner), claim_(std::move(claim)) {
    address = emu::pointer_to(claim_->base());
    size = bytes;
    owner_.allocated_bytes_ += size;
  }

  ~Memory() override {
    owner_.drain();
    owner_.allocated_bytes_ -= size;
    if (observed) owner_.observer_->allocations.remove(*observed);
  }

  observe::Allocations::Pointer observed;

 private:
  EmuDevice& owner_;
  std::unique_ptr<emu::AddressSpace::Claim> claim_;
};

DeviceInfo describe_emulator(const TargetId& target, std::uint64_t memory_bytes) {
  const bool has_default_settings = target == TargetId{target.processor}.as_device();
  const std::uint32_t height = target.processor->max_grid_height();
  return {.id = cat("emu:", has_default_settings ? std::string(target.processor->name)
                                                 : target.to_string()),
          .name = cat("wavekiln ", target.processor->name, " emulator"),
          .target = target.to_string(),
          .memory_bytes = memory_bytes,
          .compute_units = emu::Machine::compute_units,
          .wave_size = target.processor->has_wave32 ? 32U : 64U,
          .max_workgroup_size = 1024,
          .lds_bytes = target.processor->workgroup_lds_bytes(),
          .max_grid = {UINT32_MAX, height, height}};
}

EmuDevice::EmuDevice(std::optional<TargetId> target, const emu::Machine::Settings& settings,
                     FaultHandler on_fault)
    : on_fault_(on_fault),
      machine_(settings),
      host_(machine_.memory(), settings.threads * emu::Machine::resident_waves),
      target_(target),
      info_(describe_emulator(target.value_or(TargetId{&default_emulated_processor()}.as_device()),
                              settings.memory_bytes)),
      default_stream_(add_stream()) {
  machine_.on_interrupt = [this] { return host_.serve(); };
}

DeviceInfo EmuDevice::info() const {
  const std::scoped_lock lock(mutex_);
  return info_;
}

Result<TargetId> EmuDevice::settle_target(ByteView image, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  if (target_) return *target_;
  const TargetId target = TRY(emulated_target_for(TRY(targets_in(image, name))));
  info_ = describe_emulator(target, machine_.memory_bytes());
  return target_.emplace(target);
}

Result<std::shared_ptr<backend::Module>> EmuDevice::load(ByteView image, std::string_view name) {
  note_kernels_exist();
  const TargetId target = TRY(settle_target(image, name));
  return load_emu_module(*this, target, TRY(select_code(image, name, target)));
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::allocate(std::size_t size, MemoryKind kind) {
  const std::uint64_t capacity = info().memory_bytes;
  if (const std::uint64_t used = allocated_bytes_; !fits(used, size, capacity)) {
    return Diagnostic{Status::out_of_memory, "out-of-memory",
                      cat("cannot allocate ", count_of(size, "byte"), ": the device has ", capacity,
                          ", and ", used, " are in use"),
                      "check the size, or free other buffers first"};
  }
  auto claim = TRY(machine_.memory().allocate(
      size, kind == MemoryKind::host ? emu::Owner::host_buffer : emu::Owner::device_buffer));
  using enum observe::Allocation::Kind;
  return adopt(std::move(claim), size, kind == MemoryKind::host ? host : device);
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::map_host_memory(void* address,
                                                                    std::size_t size) {
  return adopt(TRY(machine_.memory().borrow(address, size)), size,
               observe::Allocation::Kind::borrowed);
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::adopt(
    std::unique_ptr<emu::AddressSpace::Claim> claim, std::size_t size,
    observe::Allocation::Kind kind) {
  const auto memory = std::make_shared<Memory>(*this, std::move(claim), size);
  if (observer_ == nullptr) return {memory};
  memory->observed = TRY(observer_->allocations.add(machine_.memory().id(),
                                                    emu::address_of(memory->address), size, kind));
  ++observer_->ledger.allocations;
  return {memory};
}

Turns* EmuDevice::turns() const {
  // Never destroyed, since programs launch kernels during exit. A forked child needs its own.
  static auto& of_process = *new std::map<const observe::Observer*, Turns>;
  static std::mutex mutex;
  if (observer_ == nullptr || !observer_->options.is_repeatable()) return nullptr;
  const std::scoped_lock lock(mutex);
  return &of_process[observer_];
}

std::shared_ptr<backend::Stream> EmuDevice::add_stream() {
  const auto queue =
      std::make_shared<emu::Queue>(machine_, [this](const Diagnostic& fault) { set_fault(fault); });
  const std::scoped_lock lock(mutex_);
  std::erase_if(queues_, [](const auto& other) { return other.expired(); });
  queues_.push_back(queue);
  return make_emu_stream(*this, queue);
}

Result<std::shared_ptr<backend::Stream>> EmuDevice::create_stream() { return add_stream(); }

void EmuDevice::drain() {
  std::unique_lock lock(mutex_);
  const auto queues = queues_;
  lock.unlock();
  for (const auto& weak : queues) {
    if (const auto queue = weak.lock()) queue->drain();
  }
}

Result<> EmuDevice::synchronize() {
  drain();
  return take_fault();
}

Result<> EmuDevice::cancel() {
  machine_.is_cancelling = true;
  drain();
  machine_.is_cancelling = false;
  return {};
}

void EmuDevice::note_refusal(const Diagnostic& reason) {
  if (observer_ != nullptr)
    observer_->note_refused_call(reason, observe::Findings::Printed::by_caller);
}

void EmuDevice::set_fault(const Diagnostic& fault) {
  if (on_fault_ != nullptr) on_fault_(fault);
  const std::scoped_lock lock(mutex_);
  if (!fault_) fault_ = fault;
}

Result<> EmuDevice::take_fault() {
  const std::scoped_lock lock(mutex_);
  const auto fault = std::exchange(fault_, std::nullopt);
  return fault ? Result<>(*fault) : Result<>();
}

}  // namespace wavekiln
