#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "emu/loader/launch.h"
#include "emu/schedule/thread_pool.h"

namespace wavekiln::emu {

// One emulated GPU: its memory, and the host threads that stand for its compute units.
class Machine {
 public:
  static constexpr unsigned compute_units = 16;
  // The most that one host thread holds at once, which no processor's compute units exceed.
  static constexpr unsigned resident_waves = compute_units * 64;

  struct Settings {
    HostSimd simd;
    unsigned threads;
    std::chrono::duration<double> deadlock_timeout;
    u64 memory_bytes;
    Placement placement = Placement::anywhere;

    // From the host, and from WAVEKILN_EMU_SIMD, _THREADS, _DEADLOCK_SECONDS and _MEMORY_MIB.
    static Result<Settings> from_environment();
  };

  explicit Machine(const Settings& settings)
      : settings_(settings),
        memory_(settings.placement),
        host_(memory_, settings.threads * resident_waves),
        pool_(settings.threads - 1) {}

  // Returns when the launch has ended. Several threads may each run one. It resets the calling
  // thread's floating-point environment.
  Result<> run(const Launch& launch);

  // While this is set, every launch ends at once with an error.
  std::atomic<bool> is_cancelling = false;

  AddressSpace& memory() { return memory_; }
  LoadedImages& images() { return images_; }
  HostServices& host() { return host_; }
  [[nodiscard]] HostSimd simd() const { return settings_.simd; }
  [[nodiscard]] unsigned threads() const { return settings_.threads; }
  [[nodiscard]] u64 memory_bytes() const { return settings_.memory_bytes; }
  [[nodiscard]] auto deadlock_timeout() const { return settings_.deadlock_timeout; }

  // Whether anything has happened that a stalled workgroup could be waiting for. The flag is only
  // written when it is clear, so busy threads do not fight over it.
  void note_activity() {
    if (!is_active_.load(std::memory_order_relaxed))
      is_active_.store(true, std::memory_order_relaxed);
  }
  // A count that grows when there has been activity since the last call from any thread.
  u64 activity() { return is_active_.exchange(false) ? ++activity_ : activity_.load(); }

 private:
  Settings settings_;
  AddressSpace memory_;
  LoadedImages images_;
  HostServices host_;
  std::atomic<bool> is_active_ = false;
  std::atomic<u64> activity_ = 0;
  ThreadPool pool_;
};

}  // namespace wavekiln::emu
