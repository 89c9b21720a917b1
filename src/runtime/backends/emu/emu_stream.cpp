#include "runtime/backends/emu/emu_stream.h"

#include <unistd.h>

#include <future>

#include "runtime/backends/emu/emu_launch.h"
#include "runtime/backends/emu/emu_module.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using Clock = std::chrono::steady_clock;

// A host function that takes longer is taken to be waiting for something.
constexpr auto long_call = std::chrono::milliseconds(250);

// The owner of one of a stream's packets. In a repeatable run, it waits for its turn.
class Task : public emu::PacketOwner {
 public:
  Task(Turns* turns, Turns::Stream stream) : turns_(turns), stream_(stream) {
    if (turns_ != nullptr) turns_->add(stream_);
  }
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() override {
    if (turns_ != nullptr) turns_->end(stream_);
  }

  void begin() override {
    if (turns_ != nullptr) turns_->begin(stream_);
  }
  void note_waiting() override { give_way(); }

 protected:
  [[nodiscard]] bool takes_turns() const { return turns_ != nullptr; }
  void give_way(Clock::duration after = {}) const {
    if (turns_ != nullptr) turns_->give_way(stream_, after);
  }

 private:
  Turns* turns_;
  Turns::Stream stream_;
};

class KernelTask final : public Task {
 public:
  KernelTask(Turns* turns, Turns::Stream stream, EmuLaunch launch)
      : Task(turns, stream), prepared_(std::move(launch)) {}

  Result<> run(emu::Machine& /*machine*/, emu::Launch& launch) override {
    if (takes_turns()) launch.on_waiting = [this] { give_way(); };
    return prepared_.run(launch);
  }

 private:
  EmuLaunch prepared_;
};

class ReadyTask final : public Task {
 public:
  ReadyTask(Turns* turns, Turns::Stream stream, ReadyLaunch launch, observe::Observer* observer)
      : Task(turns, stream), ready_(std::move(launch)), observer_(observer) {}

  Result<> run(emu::Machine& machine, emu::Launch& launch) override {
    if (!ready_.on_begin()) return {};
    if (takes_turns()) launch.on_waiting = [this] { give_way(); };
    launch.global_sync = ready_.global_sync;
    if (observer_ == nullptr) return machine.run(launch);
    return observer_->run(machine, launch, {thread_, [] { return ""; }});
  }

  void end(const Result<>& outcome) override { ready_.on_end(outcome); }

 private:
  ReadyLaunch ready_;
  observe::Observer* observer_;
  pid_t thread_ = gettid();
};

// A copy, a fill or a function of the program's.
class HostTask final : public Task {
 public:
  HostTask(Turns* turns, Turns::Stream stream, std::function<void()> work, bool may_wait)
      : Task(turns, stream), work_(std::move(work)), may_wait_(may_wait) {}

  Result<> serve(const emu::AgentPacket& /*packet*/) override {
    if (may_wait_) give_way(long_call);
    work_();
    return {};
  }

 private:
  std::function<void()> work_;
  bool may_wait_;
};

// For a barrier packet that sets a signal or waits for one.
class SignalTask final : public Task {
 public:
  SignalTask(Turns* turns, Turns::Stream stream, std::shared_ptr<emu::Signal> signal)
      : Task(turns, stream), kept_(std::move(signal)) {}

 private:
  std::shared_ptr<emu::Signal> kept_;
};

class EmuEvent final : public backend::Event {
 public:
  explicit EmuEvent(EmuDevice& owner) : owner_(owner) {}

  Result<bool> is_reached() override {
    const bool is_ready = signal->is_reached();
    TRY(owner_.take_fault());
    return is_ready;
  }

  Result<> synchronize() override {
    TRY(signal->wait());
    return owner_.take_fault();
  }

  Result<std::chrono::duration<double>> since(const backend::Event& start) override {
    return {signal->time() - static_cast<const EmuEvent&>(start).signal->time()};
  }

  const std::shared_ptr<emu::Signal> signal = std::make_shared<emu::Signal>();

 private:
  EmuDevice& owner_;
};

class QueueStream final : public EmuStream {
 public:
  QueueStream(EmuDevice& device, std::shared_ptr<emu::Queue> queue)
      : device_(device), queue_(std::move(queue)) {}
  ~QueueStream() override { queue_->drain(); }

  Result<> launch(const backend::Kernel& kernel, const LaunchConfig& config,
                  std::span<const Argument> arguments) override {
    const emu::Kernel& code = *static_cast<const EmuKernel&>(kernel).code;
    EmuLaunch launch = TRY(EmuLaunch::prepare(device_, *queue_, code, config, arguments));
    const emu::DispatchPacket packet = launch.packet();
    TRY(submit<KernelTask>(packet, std::move(launch)));
    wait_if_recording();
    return {};
  }

  Result<> dispatch(ReadyLaunch launch) override {
    observe::Observer* observer =
        launch.kernel->metadata.belongs_to_runtime() ? nullptr : device_.observer();
    if (observer != nullptr) ++observer->ledger.queued;
    const emu::DispatchPacket packet = launch.packet;
    TRY(submit<ReadyTask>(packet, std::move(launch), observer));
    wait_if_recording();
    return {};
  }

  Result<> copy(void* to, const void* from, std::size_t size) override {
    TRY(check_stays_inside(to, size));
    TRY(check_stays_inside(from, size));
    return change_memory([=, observer = device_.observer()] {
      if (observer != nullptr)
        observer->allocations.note_copy(emu::address_of(to), emu::address_of(from), size);
      std::memmove(to, from, size);
    });
  }

  Result<> fill(void* to, std::size_t size, ByteView pattern) override {
    std::array<std::byte, 64> block{};
    for (std::size_t at = 0; at < block.size(); ++at) block[at] = pattern[at % pattern.size()];
    return change_memory([=, observer = device_.observer()] {
      if (observer != nullptr) observer->allocations.note_fill(emu::address_of(to), size);
      auto* bytes = static_cast<std::byte*>(to);
      const std::size_t whole = size - size % block.size();
      for (std::size_t at = 0; at < whole; at += block.size()) store(bytes + at, block);
      std::memcpy(bytes + whole, block.data(), size - whole);
    });
  }

  Result<> call(std::function<void()> function) override {
    return change_memory(std::move(function), /*may_wait=*/true);
  }

  Result<std::shared_ptr<backend::Event>> record() override {
    const auto event = std::make_shared<EmuEvent>(device_);
    TRY(submit<SignalTask>(emu::BarrierPacket{.completion_signal = event->signal->handle()},
                           event->signal));
    return {event};
  }

  Result<> wait(const backend::Event& event) override {
    const auto& signal = static_cast<const EmuEvent&>(event).signal;
    return submit<SignalTask>(emu::BarrierPacket{.dependencies = {signal->handle()}}, signal);
  }

  Result<bool> is_idle() override {
    const bool is_idle = queue_->is_idle();
    TRY(device_.take_fault());
    return is_idle;
  }

  Result<> synchronize() override {
    queue_->drain();
    return device_.take_fault();
  }

 private:
  template <class Owner, class... Arguments>
  Result<> submit(const auto& packet, Arguments&&... arguments) {
    return queue_->submit(
        packet, std::make_unique<Owner>(turns_, this, std::forward<Arguments>(arguments)...));
  }

  // What is recorded must not depend on how far the host has got meanwhile.
  void wait_if_recording() const {
    const observe::Observer* observer = device_.observer();
    if (observer != nullptr && observer->options.records) turns_->wait_for_all();
  }

  // A stalled kernel may be waiting for that.
  Result<> change_memory(auto work, bool may_wait = false) {
    auto noted = [this, work = std::move(work)] {
      work();
      device_.machine().note_activity();
    };
    return submit<HostTask>(emu::AgentPacket{}, std::move(noted), may_wait);
  }

  Result<> check_stays_inside(const void* start, std::size_t size) const {
    const std::uint64_t address = emu::address_of(start);
    const auto region = device_.machine().memory().region_before(address);
    if (!region || !region->holds(address, 1) || region->holds(address, size)) return {};
    return Diagnostic{Status::invalid_argument, "out-of-range",
                      cat("a copy of ", count_of(size, "byte"), " at ", hex(address),
                          " runs past the end of its allocation"),
                      "check the size"};
  }

  EmuDevice& device_;
  std::shared_ptr<emu::Queue> queue_;
  Turns* turns_ = device_.turns();
};

}  // namespace

bool Emulator::has_reached(const Event& event) {
  return static_cast<const EmuEvent&>(*event.event_).signal->is_reached();
}

std::shared_ptr<EmuStream> make_emu_stream(EmuDevice& device, std::shared_ptr<emu::Queue> queue) {
  return std::make_shared<QueueStream>(device, std::move(queue));
}

}  // namespace wavekiln
