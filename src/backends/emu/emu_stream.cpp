#include "backends/emu/emu_stream.h"

#include <unistd.h>

#include <future>

#include "backends/emu/emu_module.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using Clock = std::chrono::steady_clock;

// A host function that takes longer is taken to be waiting for something.
constexpr auto long_call = std::chrono::milliseconds(250);

class EmuEvent final : public backend::Event {
 public:
  EmuEvent(EmuDevice& owner, std::shared_future<Clock::time_point> reached)
      : owner_(owner), reached_(std::move(reached)) {}

  [[nodiscard]] const auto& reached() const { return reached_; }

  Result<bool> is_reached() override {
    const bool is_ready = reached_.wait_for(Clock::duration::zero()) == std::future_status::ready;
    TRY(owner_.take_fault());
    return is_ready;
  }

  Result<> synchronize() override {
    reached_.wait();
    return owner_.take_fault();
  }

  Result<std::chrono::duration<double>> since(const backend::Event& start) override {
    return {reached_.get() - static_cast<const EmuEvent&>(start).reached_.get()};
  }

 private:
  EmuDevice& owner_;
  std::shared_future<Clock::time_point> reached_;
};

class EmuStream final : public backend::Stream {
 public:
  EmuStream(EmuDevice& device, std::shared_ptr<WorkQueue> queue)
      : device_(device), queue_(std::move(queue)) {}
  ~EmuStream() override { queue_->drain(); }

  Result<> launch(const backend::Kernel& kernel, const LaunchConfig& config,
                  std::span<const Argument> arguments) override {
    const emu::Kernel& code = *static_cast<const EmuKernel&>(kernel).code;
    // A launch points into itself, and so must not be copied.
    const auto launch = std::make_shared<emu::Launch>(
        TRY(emu::Launch::prepare(code, config, arguments, device_.machine().host())));
    checkers::Observer* observer = device_.observer();
    if (observer != nullptr) ++observer->ledger.queued;
    if (turns_ != nullptr) launch->on_waiting = [this] { give_way(); };
    push([this, launch, thread = observer != nullptr ? gettid() : 0] {
      if (const Result<> ran = device_.run(*launch, thread); !ran) device_.set_fault(ran.error());
    });
    // What is recorded must not depend on how far the host has got meanwhile.
    if (observer != nullptr && observer->options.records) turns_->wait_for_all();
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
    return change_memory([this, function = std::move(function)] {
      give_way(long_call);
      function();
    });
  }

  Result<std::shared_ptr<backend::Event>> record() override {
    const auto promise = std::make_shared<std::promise<Clock::time_point>>();
    const auto event = std::make_shared<EmuEvent>(device_, promise->get_future().share());
    push([promise] { promise->set_value(Clock::now()); });
    return {event};
  }

  Result<> wait(const backend::Event& event) override {
    push([this, reached = static_cast<const EmuEvent&>(event).reached()] {
      if (reached.wait_for(Clock::duration::zero()) != std::future_status::ready) give_way();
      reached.wait();
    });
    return {};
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
  void push(std::function<void()> task) {
    if (turns_ == nullptr) return queue_->push(std::move(task));
    turns_->add(this);
    queue_->push([this, task = std::move(task)] {
      turns_->begin(this);
      task();
      turns_->end(this);
    });
  }

  void give_way(Clock::duration after = {}) {
    if (turns_ != nullptr) turns_->give_way(this, after);
  }

  // A stalled kernel may be waiting for that.
  Result<> change_memory(auto task) {
    push([this, task = std::move(task)] {
      task();
      device_.machine().note_activity();
    });
    return {};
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
  std::shared_ptr<WorkQueue> queue_;
  Turns* turns_ = device_.turns();
};

}  // namespace

std::shared_ptr<backend::Stream> make_emu_stream(EmuDevice& device,
                                                 std::shared_ptr<WorkQueue> queue) {
  return std::make_shared<EmuStream>(device, std::move(queue));
}

}  // namespace wavekiln
