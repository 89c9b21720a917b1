#include "runtime/backends/emu/emu_backend.h"

#include "observe/races/race_check.h"
#include "runtime/backends/emu/emu_device.h"
#include "runtime/backends/emu/watched_emulator.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic not_emulated(std::span<const TargetId> wanted) {
  std::vector<std::string> missing;
  std::vector<std::string> emulated;
  for (const TargetId& target : wanted) missing.push_back(target.to_string());
  for (const Processor& processor : all_processors()) {
    if (processor.is_emulated()) emulated.emplace_back(processor.name);
  }
  return {Status::not_supported, "not-emulated",
          missing.empty() ? "there is no AMD code to run"
                          : cat("the emulator has no ", join(missing, " or ")),
          cat("use one of ", join(emulated))};
}

observe::Allocations::Pointer observed(const Buffer& buffer) {
  const auto* observer = observe::Observer::get();
  if (observer == nullptr) return nullptr;
  return observer->allocations.around(emu::address_of(buffer.address()));
}

Result<emu::Machine::Settings> settings_for(const std::optional<DeviceModel>& model) {
  const std::uint64_t own_memory = model ? std::uint64_t{model->card.memory_gib} << 30 : 0;
  emu::Machine::Settings settings = TRY(emu::Machine::Settings::from_environment(
      own_memory != 0 ? own_memory : physical_memory_bytes()));
  if (model) settings.multiprocessors = model->multiprocessors();
  return settings;
}

Result<std::shared_ptr<EmuDevice>> make_device(std::string_view model, FaultHandler on_fault,
                                               std::unique_ptr<observe::Observer> own_observer) {
  std::optional<DeviceModel> fixed;
  if (!model.empty()) {
    fixed = TRY(DeviceModel::parse(model));
    if (!fixed->processor().is_emulated()) return not_emulated({&fixed->target, 1});
  }
  emu::Machine::Settings settings = TRY(settings_for(fixed));
  if (auto* observer = own_observer ? own_observer.get() : observe::Observer::get())
    observer->adapt(settings, fixed ? fixed->card.name : "");
  return backend::left_alone_after_fork(
      std::make_shared<EmuDevice>(fixed, settings, on_fault, std::move(own_observer)));
}

}  // namespace

Result<Emulator> Emulator::open(std::string_view model, FaultHandler on_fault) {
  return Emulator(TRY(make_device(model, on_fault, nullptr)));
}

Result<WatchedEmulator> open_watched_emulator(std::string_view model,
                                              const observe::Options& options) {
  const auto device =
      TRY(make_device(model, nullptr, TRY(observe::Observer::make_private(options))));
  return WatchedEmulator{Device(device), [device] {
                           device->drain();
                           return device->observer()->report();
                         }};
}

DeviceModel Emulator::model() const { return device_->model(); }

Device Emulator::device() const { return Device(device_); }

const emu::DeviceMemory& Emulator::memory() const { return device_->machine().memory(); }

Buffer Emulator::view_of(void* address, std::size_t size) const {
  const auto view = std::make_shared<backend::Memory>();
  view->device = device_;
  view->address = address;
  view->size = size;
  return Buffer(view);
}

Buffer Emulator::as_buffer(std::shared_ptr<backend::Memory> memory) const {
  memory->device = device_;
  return Buffer(backend::left_alone_after_fork(std::move(memory)));
}

Result<Buffer> Emulator::allocate_unguarded(std::size_t size) const {
  return as_buffer(TRY(device_->allocate_on_device(size, EmuDevice::WhenDropped::frees_at_once)));
}

Result<Buffer> Emulator::attach(const emu::SharedPages& pages) const {
  Buffer buffer = TRY(allocate_unguarded(pages.size()));
  TRY(pages.show_at(emu::address_of(buffer.address()), 0, pages.size()));
  note_shared(buffer.address(), buffer.size());
  return buffer;
}

Result<Buffer> Emulator::borrow(void* address, std::size_t size) const {
  return as_buffer(TRY(device_->borrow(address, size)));
}

void Emulator::load_as(RocmRelease rocm) const { device_->rocm = rocm; }

void Emulator::drain() const {
  // A forked child has none of the threads that would be waited for.
  if (device_->opened_at_depth == fork_depth()) device_->drain();
}

bool is_being_observed() { return observe::Observer::get() != nullptr; }

void excuse_from_leak_check(const Buffer& buffer) {
  if (const auto allocation = observed(buffer)) allocation->may_outlive_program = true;
}

void note_open_to_host(const void* address) {
  if (const auto* observer = observe::Observer::get(); observer != nullptr && observer->races)
    observer->races->share_with_host(emu::address_of(address));
}

void note_shared(const void* address, std::size_t size) {
  note_open_to_host(address);
  if (auto* observer = observe::Observer::get())
    observer->allocations.note_fill(emu::address_of(address), size);
}

void note_element_type(const Buffer& buffer, std::string_view type) {
  if (const auto allocation = observed(buffer)) allocation->element_type = type;
}

void note_refused_access(const Diagnostic& refusal) {
  if (auto* observer = observe::Observer::get()) observer->note_refused_access(refusal);
}

void note_refused_call(const Diagnostic& refusal, bool is_printed) {
  using enum observe::Findings::Printed;
  if (auto* observer = observe::Observer::get())
    observer->note_refused_call(refusal, is_printed ? by_caller : here);
}

void note_kernels_exist() {
  if (auto* observer = observe::Observer::get()) observer->ledger.has_kernels = 1;
}

void note_card_opened() {
  observe::note_gap(observe::Options::from_environment().folder, "a process opened a card");
}

Result<std::vector<DeviceInfo>> list_emulators() {
  std::vector<DeviceModel> models;
  for (const Processor& processor : all_processors()) {
    if (processor.is_emulated()) models.push_back(DeviceModel::of({&processor}));
  }
  for (const Card& card : named_cards()) models.push_back(TRY(DeviceModel::parse(card.name)));
  std::vector<DeviceInfo> devices;
  devices.reserve(models.size());
  for (const DeviceModel& model : models)
    devices.push_back(describe_emulator(model, TRY(settings_for(model)).memory_bytes));
  return devices;
}

Result<TargetId> emulated_target_for(std::span<const TargetId> code) {
  const auto first_fit = [&](const Processor& processor) -> std::optional<TargetId> {
    for (const TargetId& wanted : code) {
      if (!processor.is_emulated() || !TargetId{&processor}.has_processor_for(wanted)) continue;
      return TargetId{&processor, wanted.sramecc, wanted.xnack}.as_device();
    }
    return std::nullopt;
  };
  // A program may have asked about the device before it loaded anything, and been told this one.
  if (const auto usual = first_fit(default_emulated_processor())) return *usual;
  for (const Processor& processor : all_processors() | std::views::reverse) {
    if (const auto target = first_fit(processor)) return *target;
  }
  return not_emulated(code);
}

}  // namespace wavekiln
