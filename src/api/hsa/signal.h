#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "api/hsa/api_call.h"
#include "emu/memory/device_memory.h"

namespace wavekiln::hsa {

// amd_signal_t. It lies in device memory, since kernels change signals too.
struct alignas(64) Signal {
  enum Kind : i64 { doorbell = -1, destroyed = 0, user = 1 };  // NOLINT(performance-enum-size)

  Kind kind = user;
  std::atomic<i64> value = 0;
  u64 mailbox = 0;  // Device code interrupts the host only if there is one.
  u32 event = 1;
  u32 reserved = 0;
  u64 start_time = 0;
  u64 end_time = 0;
  const void* queue = nullptr;  // Of a doorbell.
  u64 letter = 0;               // Where `mailbox` points.
};
static_assert(sizeof(Signal) == 64);

// In nanoseconds.
u64 timestamp();

struct Condition {
  enum Test : u32 { equal, not_equal, less, at_least };  // NOLINT(performance-enum-size)

  const Signal* signal;
  Test test = equal;
  i64 operand = 0;
  i64 mask = -1;

  [[nodiscard]] bool holds_for(i64 value) const;
};

class Signals {
 public:
  // Says whether it wants to be called again.
  using Handler = std::function<bool(i64 value)>;

  struct Met {
    std::size_t index;
    i64 value;
  };

  explicit Signals(const emu::DeviceMemory& memory) : memory_(memory) {}

  Result<Signal*> create(i64 value);
  bool destroy(Signal* signal);

  // After a change of its value. Null stands for all, as when a kernel has sent an interrupt.
  void announce(const Signal* signal);
  // A packet or a copy has ended. The signal may be null.
  void complete(Signal* signal, u64 start_time);

  // The first of them that holds. Empty if none does in time.
  std::optional<Met> wait_for_any(std::span<const Condition> conditions,
                                  u64 nanoseconds = UINT64_MAX);
  void wait_for(const Condition& condition) { wait_for_any({&condition, 1}); }

  // The handlers run one at a time, on a thread of their own.
  void call_when(const Condition& condition, Handler handler);

 private:
  struct Waiter {
    std::span<const Condition> conditions;
    std::condition_variable wake{};
  };

  struct Watch {
    Condition condition;
    Handler handler;
  };

  void serve_handlers();

  const emu::DeviceMemory& memory_;
  std::mutex mutex_;
  std::map<u64, emu::DeviceMemory::Claim> slabs_;
  std::deque<Signal*> unused_;
  std::list<Waiter> waiters_;

  std::mutex watches_mutex_;
  std::list<Watch> watches_;
  Signal watches_changed_;
  std::once_flag has_thread_;
};

}  // namespace wavekiln::hsa
