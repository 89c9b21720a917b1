#include "runtime/backends/emu/emu_stream.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "observe/races/race_check.h"
#include "runtime/backends/emu/emu_launch.h"
#include "runtime/backends/emu/emu_module.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using Clock = std::chrono::steady_clock;

// A host function that takes longer is taken to be waiting for something.
constexpr auto long_call = std::chrono::milliseconds(250);

// Those who follow a stream's packets, and the names by which they know it. Either may be null.
struct Followers {
  Turns* turns;
  Turns::Stream stream;
  observe::RaceCheck* races;
  unsigned number = races != nullptr ? races->order.add_stream() : 0;
};

// The owner of one of a stream's packets. In a repeatable run, it waits for its turn.
class Task : public emu::PacketOwner {
 public:
  explicit Task(const Followers& followers)
      : races_(followers.races), turns_(followers.turns), stream_(followers.stream) {
    if (turns_ != nullptr) turns_->add(stream_);
    if (races_ != nullptr)
      submission_ = races_->order.submit(followers.number, observe::CallSite::of_caller());
  }
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() override {
    if (turns_ != nullptr) turns_->end(stream_);
  }

  void begin() override {
    if (turns_ != nullptr) turns_->begin(stream_);
    if (races_ != nullptr) races_->begin(submission_);
  }
  void end(const Result<>& /*outcome*/) override {
    if (races_ != nullptr) races_->order.end(submission_);
  }
  void note_waiting() override { give_way(); }

 protected:
  [[nodiscard]] bool takes_turns() const { return turns_ != nullptr; }
  void give_way(Clock::duration after = {}) const {
    if (turns_ != nullptr) turns_->give_way(stream_, after);
  }

  [[nodiscard]] const observe::Submission* submission() const {
    return races_ != nullptr ? &submission_ : nullptr;
  }

  observe::RaceCheck* races_;
  observe::Submission submission_;

 private:
  Turns* turns_;
  Turns::Stream stream_;
};

class KernelTask final : public Task {
 public:
  KernelTask(const Followers& followers, EmuLaunch launch)
      : Task(followers), prepared_(std::move(launch)) {}

  Result<> run(emu::Machine& /*machine*/, emu::Launch& launch) override {
    if (takes_turns()) launch.on_waiting = [this] { give_way(); };
    return prepared_.run(launch, submission());
  }

 private:
  EmuLaunch prepared_;
};

class ReadyTask final : public Task {
 public:
  ReadyTask(const Followers& followers, ReadyLaunch launch, observe::Observer* observer)
      : Task(followers), ready_(std::move(launch)), observer_(observer) {}

  Result<> run(emu::Machine& machine, emu::Launch& launch) override {
    if (!ready_.on_begin()) return {};
    if (takes_turns()) launch.on_waiting = [this] { give_way(); };
    launch.global_sync = ready_.global_sync;
    if (observer_ == nullptr) return machine.run(launch);
    return observer_->run(
        machine, launch,
        {thread_, [] { return ""; }, submission(), /*is_ordered_by_stream=*/false});
  }

  void end(const Result<>& outcome) override {
    Task::end(outcome);
    ready_.on_end(outcome);
  }

 private:
  ReadyLaunch ready_;
  observe::Observer* observer_;
  pid_t thread_ = syscall(SYS_gettid);
};

// A copy, or with no source a fill.
class TransferTask final : public Task {
 public:
  TransferTask(const Followers& followers, std::function<void()> work, void* to, const void* from,
               std::size_t size)
      : Task(followers),
        work_(std::move(work)),
        to_(emu::address_of(to)),
        from_(emu::address_of(from)),
        size_(size) {
    if (races_ != nullptr) races_->expect_copy(submission_, to_, size_);
  }

  Result<> serve(const emu::AgentPacket& /*packet*/) override {
    if (races_ != nullptr) races_->check_transfer(submission_, to_, from_, size_);
    work_();
    return {};
  }

 private:
  std::function<void()> work_;
  std::uint64_t to_, from_, size_;
};

// A function of the program's. It may tell the host how far its stream is, and wait for anything.
class CallTask final : public Task {
 public:
  CallTask(const Followers& followers, std::function<void()> work)
      : Task(followers), work_(std::move(work)) {}

  Result<> serve(const emu::AgentPacket& /*packet*/) override {
    give_way(long_call);
    if (races_ != nullptr) races_->order.tell_host_of(submission_.ticket.stream);
    work_();
    if (races_ != nullptr) races_->order.learn_everything(submission_.ticket.stream);
    return {};
  }

 private:
  std::function<void()> work_;
};

// A point in a stream.
struct Mark : emu::Signal {
  observe::Clock clock;  // The stream's, once the point is reached.
};

class RecordTask final : public Task {
 public:
  RecordTask(const Followers& followers, std::shared_ptr<Mark> mark)
      : Task(followers), mark_(std::move(mark)) {}

  void end(const Result<>& /*outcome*/) override {
    if (races_ != nullptr) mark_->clock = races_->order.end(submission_);
  }

 private:
  std::shared_ptr<Mark> mark_;
};

class WaitTask final : public Task {
 public:
  WaitTask(const Followers& followers, std::shared_ptr<Mark> mark)
      : Task(followers), mark_(std::move(mark)) {}

  void end(const Result<>& outcome) override {
    if (races_ != nullptr) races_->order.learn(submission_.ticket.stream, mark_->clock);
    Task::end(outcome);
  }

 private:
  std::shared_ptr<Mark> mark_;
};

class EmuEvent final : public backend::Event {
 public:
  explicit EmuEvent(EmuDevice& owner) : owner_(owner) {}

  Result<bool> is_reached() override {
    const bool is_ready = look();
    TRY(owner_.take_fault());
    return is_ready;
  }

  Result<> synchronize() override {
    const Result<> waited = signal->wait();
    std::ignore = look();
    TRY(waited);
    return owner_.take_fault();
  }

  Result<std::chrono::duration<double>> since(const backend::Event& start) override {
    return {signal->time() - static_cast<const EmuEvent&>(start).signal->time()};
  }

  // Whether it has been reached, which the host then knows.
  [[nodiscard]] bool look() const {
    if (!signal->is_reached()) return false;
    if (observe::RaceCheck* races = owner_.races()) races->order.tell_host(signal->clock);
    return true;
  }

  const std::shared_ptr<Mark> signal = std::make_shared<Mark>();

 private:
  EmuDevice& owner_;
};

class QueueStream final : public EmuStream {
 public:
  QueueStream(EmuDevice& device, std::shared_ptr<emu::Queue> queue)
      : device_(device), queue_(std::move(queue)) {}
  ~QueueStream() override {
    queue_->drain();
    if (followers_.races != nullptr) followers_.races->order.remove_stream(followers_.number);
  }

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
    const auto work = [=, observer = device_.observer()] {
      if (observer != nullptr)
        observer->allocations.note_copy(emu::address_of(to), emu::address_of(from), size);
      std::memmove(to, from, size);
    };
    return change_memory<TransferTask>(work, to, from, size);
  }

  Result<> fill(void* to, std::size_t size, ByteView pattern) override {
    std::array<std::byte, 64> block{};
    for (std::size_t at = 0; at < block.size(); ++at) block[at] = pattern[at % pattern.size()];
    const auto work = [=, observer = device_.observer()] {
      if (observer != nullptr) observer->allocations.note_fill(emu::address_of(to), size);
      auto* bytes = static_cast<std::byte*>(to);
      const std::size_t whole = size - size % block.size();
      for (std::size_t at = 0; at < whole; at += block.size()) store(bytes + at, block);
      std::memcpy(bytes + whole, block.data(), size - whole);
    };
    return change_memory<TransferTask>(work, to, nullptr, size);
  }

  Result<> call(std::function<void()> function) override {
    return change_memory<CallTask>(std::move(function));
  }

  Result<std::shared_ptr<backend::Event>> record() override {
    const auto event = std::make_shared<EmuEvent>(device_);
    TRY(submit<RecordTask>(emu::BarrierPacket{.completion_signal = event->signal->handle()},
                           event->signal));
    return {event};
  }

  Result<> wait(const backend::Event& event) override {
    const auto& signal = static_cast<const EmuEvent&>(event).signal;
    return submit<WaitTask>(emu::BarrierPacket{.dependencies = {signal->handle()}}, signal);
  }

  Result<bool> is_idle() override {
    const bool is_idle = queue_->is_idle();
    if (is_idle) tell_host();
    TRY(device_.take_fault());
    return is_idle;
  }

  Result<> synchronize() override {
    queue_->drain();
    tell_host();
    return device_.take_fault();
  }

 private:
  template <class Owner, class... Arguments>
  Result<> submit(const auto& packet, Arguments&&... arguments) {
    return queue_->submit(
        packet, std::make_unique<Owner>(followers_, std::forward<Arguments>(arguments)...));
  }

  void tell_host() const {
    if (followers_.races != nullptr) followers_.races->order.tell_host_of(followers_.number);
  }

  // What is recorded must not depend on how far the host has got meanwhile.
  void wait_if_recording() const {
    const observe::Observer* observer = device_.observer();
    if (observer != nullptr && observer->options.records) followers_.turns->wait_for_all();
  }

  // A stalled kernel may be waiting for that.
  template <class Owner>
  Result<> change_memory(auto work, auto... arguments) {
    auto noted = [this, work = std::move(work)] {
      work();
      device_.machine().note_activity();
    };
    return submit<Owner>(emu::AgentPacket{}, std::move(noted), arguments...);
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
  Followers followers_{device_.turns(), this, device_.races()};
};

}  // namespace

bool Emulator::has_reached(const Event& event) {
  return static_cast<const EmuEvent&>(*event.event_).look();
}

std::shared_ptr<EmuStream> make_emu_stream(EmuDevice& device, std::shared_ptr<emu::Queue> queue) {
  return std::make_shared<QueueStream>(device, std::move(queue));
}

}  // namespace wavekiln
