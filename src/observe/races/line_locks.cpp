#include "observe/races/line_locks.h"

#include <array>
#include <chrono>
#include <thread>

namespace wavekiln::observe {
namespace {

// So that a wave's neighbouring accesses need only one or two locks.
constexpr emu::u64 stretch_bytes = 512;
constexpr unsigned lock_bits = 12;
// A wave that faults in the middle of an access keeps its locks until its launch has stopped.
constexpr std::chrono::seconds patience{1};

}  // namespace

bool LineLocks::take_or_wait(emu::u64 address) {
  struct alignas(64) Padded {
    Lock lock;
  };
  static std::array<Padded, 1 << lock_bits> locks;
  Lock& lock = locks[address / stretch_bytes * 0x9e37'79b9'7f4a'7c15 >> (64 - lock_bits)].lock;
  const LineLocks* owner = lock.load(std::memory_order_relaxed);
  if (owner == this) return true;
  if (owner == nullptr && lock.compare_exchange_strong(owner, this, std::memory_order_acquire)) {
    held_.push_back(&lock);
    return true;
  }
  release();
  const auto limit = std::chrono::steady_clock::now() + patience;
  while (lock.load(std::memory_order_relaxed) == owner) {
    if (std::chrono::steady_clock::now() > limit) {
      lock.compare_exchange_strong(owner, nullptr);
      break;
    }
    std::this_thread::yield();
  }
  return false;
}

}  // namespace wavekiln::observe
