#include "runtime/backends/emu/emu_device.h"

#include "diagnose/loader_rules.h"
#include "diagnose/version_rules.h"
#include "observe/races/race_check.h"
#include "runtime/backends/emu/emu_backend.h"
#include "runtime/backends/emu/emu_module.h"
#include "runtime/backends/emu/emu_stream.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

class EmuDevice::Memory final : public backend::Memory {
 public:
  Memory(EmuDevice& owner, emu::DeviceMemory::Claim claim, std::size_t bytes,
         emu::DeviceMemory::Charge charge)
      : owner_(owner), claim_(std::move(claim)), charge_(std::move(charge)) {
    address = emu::pointer_to(claim_->base());
    size = bytes;
  }

  ~Memory() override {
    if (when_dropped == WhenDropped::waits) owner_.drain();

    if (observed) owner_.observer_->allocations.remove(*observed);
  }

  observe::Allocations::Pointer observed;
  WhenDropped when_dropped{};

 private:
  EmuDevice& owner_;
  emu::DeviceMemory::Claim claim_;
  emu::DeviceMemory::Charge charge_;
};

DeviceInfo describe_emulator(const DeviceModel& model, std::uint64_t memory_bytes) {
  const TargetId& target = model.target;
  const std::uint32_t height = target.processor->max_grid_height();
  return {.id = "emu:" + model.to_string(),
          .name = model.product(),
          .target = target.to_string(),
          .memory_bytes = memory_bytes,
          .compute_units = model.multiprocessors(),
          .wave_size = model.wave_size(),
          .max_workgroup_size = 1024,
          .lds_bytes = target.processor->workgroup_lds_bytes(),
          .max_grid = {UINT32_MAX, height, height}};
}

EmuDevice::EmuDevice(const std::optional<DeviceModel>& model,
                     const emu::Machine::Settings& settings, FaultHandler on_fault,
                     std::unique_ptr<observe::Observer> own_observer)
    : own_observer_(std::move(own_observer)),
      on_fault_(on_fault),
      machine_(settings),
      host_(machine_.memory(), settings.threads * machine_.resident_waves()),
      has_target_(model.has_value()),
      default_stream_(add_stream()) {
  become(model.value_or(DeviceModel::of({&default_emulated_processor()})));
  machine_.on_interrupt = [this] { return host_.serve(); };
}

void EmuDevice::become(const DeviceModel& model) {
  model_ = model;
  info_ = describe_emulator(model, machine_.memory_bytes());
  if (model.target.xnack == Setting::on) machine_.memory().reach_pageable_memory();
}

DeviceModel EmuDevice::model() const {
  const std::scoped_lock lock(mutex_);
  return model_;
}

DeviceInfo EmuDevice::info() const {
  const std::scoped_lock lock(mutex_);
  return info_;
}

Result<TargetId> EmuDevice::settle_target(ByteView image, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  if (!has_target_) become(DeviceModel::of(TRY(emulated_target_for(TRY(targets_in(image, name))))));
  has_target_ = true;
  return model_.target;
}

Result<std::shared_ptr<backend::Module>> EmuDevice::load(ByteView image, std::string_view name) {
  note_kernels_exist();
  const TargetId target = TRY(settle_target(image, name));
  CodeObject object = TRY(select_code(image, name, target));
  // Which formats ROCm 6 reads depends on its LLVM, and Debian's build of 6.4 reads them all.
  if (rocm && rocm->major < 6 && is_compressed_bundle(image))
    TRY(check_rocm_expands(TRY(read_compressed_header(image, name)).compression, name, *rocm));
  if (rocm) TRY(check_rocm_loads_version(object, *rocm));
  return load_emu_module(*this, target, std::move(object));
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::allocate(std::size_t size, MemoryKind kind) {
  if (kind == MemoryKind::device) return allocate_on_device(size, WhenDropped::waits);
  return adopt(TRY(machine_.memory().allocate(size, emu::Owner::host_buffer)), size,
               observe::Allocation::Kind::host);
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::allocate_on_device(std::size_t size,
                                                                       WhenDropped how) {
  const emu::DeviceMemory::Charge charge = TRY(machine_.memory().charge(size));
  return adopt(TRY(machine_.memory().allocate(size, emu::Owner::device_buffer)), size,
               observe::Allocation::Kind::device, charge, how);
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::map_host_memory(void* address,
                                                                    std::size_t size) {
  const std::uint64_t base = emu::address_of(address);
  if (const auto other = machine_.memory().region_before(base + size - 1);
      other && other->base + other->size > base) {
    return Diagnostic{Status::invalid_argument, "already-mapped",
                      cat("the memory at ", hex(base), " overlaps some that is already mapped"),
                      "map each range once"};
  }
  return borrow(address, size);
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::borrow(void* address, std::size_t size) {
  return adopt(TRY(machine_.memory().borrow(address, size)), size,
               observe::Allocation::Kind::borrowed);
}

Result<std::shared_ptr<backend::Memory>> EmuDevice::adopt(emu::DeviceMemory::Claim claim,
                                                          std::size_t size,
                                                          observe::Allocation::Kind kind,
                                                          emu::DeviceMemory::Charge charge,
                                                          WhenDropped how) {
  const auto memory = std::make_shared<Memory>(*this, std::move(claim), size, std::move(charge));
  memory->when_dropped = how;
  if (observer_ == nullptr) return {memory};
  memory->observed = TRY(observer_->allocations.add(machine_.memory().id(),
                                                    emu::address_of(memory->address), size, kind));
  ++observer_->ledger.allocations;
  if (races() != nullptr && kind == observe::Allocation::Kind::device &&
      !model().card.shares_host_memory)
    observe::RaceCheck::keep_from_host(*memory->observed);
  return {memory};
}

Turns* EmuDevice::turns() const {
  // Never destroyed, since programs launch kernels during exit. A forked child needs its own.
  static auto& of_process = *new std::map<const observe::Observer*, Turns>;
  static std::mutex mutex;
  if (observer_ == nullptr) return nullptr;
  if (!observer_->options.is_repeatable() && !observer_->options.captures()) return nullptr;
  const std::scoped_lock lock(mutex);
  return &of_process[observer_];
}

std::shared_ptr<EmuStream> EmuDevice::add_stream() {
  const auto queue =
      std::make_shared<emu::Queue>(machine_, [this](const Diagnostic& fault) { set_fault(fault); });
  const std::scoped_lock lock(mutex_);
  std::erase_if(queues_, [](const auto& other) { return other.expired(); });
  queues_.push_back(queue);
  return make_emu_stream(*this, queue);
}

Result<std::shared_ptr<backend::Stream>> EmuDevice::create_stream() { return {add_stream()}; }

void EmuDevice::drain() {
  std::unique_lock lock(mutex_);
  const auto queues = queues_;
  lock.unlock();
  for (const auto& weak : queues) {
    if (const auto queue = weak.lock()) queue->drain();
  }
  if (races() != nullptr) races()->order.tell_host_of_all();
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
