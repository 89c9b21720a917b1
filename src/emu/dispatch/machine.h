#pragma once

#include <chrono>

#include "emu/dispatch/launch.h"
#include "emu/dispatch/thread_pool.h"
#include "support/host.h"

namespace wavekiln::emu {

// One emulated GPU: its memory, its code, and the host threads that stand for its compute units.
class Machine {
 public:
  struct Settings {
    HostSimd simd;
    unsigned threads;
    std::chrono::duration<double> deadlock_timeout;
    u64 memory_bytes;
    Inspection inspection = Inspection::none;
    jit::Policy jit = jit::Policy::off;
    Placement placement = Placement::anywhere;
    unsigned multiprocessors = 16;
    // It may give null, for a kernel that is not to be watched.
    std::function<std::unique_ptr<KernelObserver>(const KernelMetadata&)> observe{};

    // From the host, and from the variables WAVEKILN_EMU_*.
    static Result<Settings> from_environment(u64 usual_memory_bytes = physical_memory_bytes());
  };

  // Unloads the image when it goes. Its kernels must have ended by then.
  using LoadedImage = std::unique_ptr<Image, std::function<void(Image*)>>;

  explicit Machine(const Settings& settings)
      : settings_(settings),
        memory_(settings.placement, settings.memory_bytes),
        compiler_(settings.jit, settings.simd),
        pool_(settings.threads - 1) {}

  // The object must have passed the loader's rules, and must outlive the image.
  Result<LoadedImage> load(const CodeObject& object, const TargetId& device);

  // It lasts as long as its image.
  Result<const Kernel*> kernel_at(u64 descriptor_address);

  // Runs a launch to its end. Several threads may each run one. It resets the calling thread's
  // floating-point environment.
  Result<> run(const Launch& launch);

  // While this is set, every dispatch is interrupted, and run() ends with an error.
  std::atomic<bool> is_cancelling = false;

  // Called on a wave's own thread when it sends the host an interrupt.
  InterruptHandler on_interrupt = [] { return false; };

  [[nodiscard]] const DeviceMemory& memory() const { return memory_; }
  DeviceMemory& memory() { return memory_; }
  ThreadPool& pool() { return pool_; }
  // The most that one host thread holds at once, which no processor's compute units exceed.
  [[nodiscard]] unsigned resident_waves() const { return settings_.multiprocessors * 64; }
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
  void unload(Image* image);

  Settings settings_;
  DeviceMemory memory_;
  LoadedImages images_;
  jit::Compiler compiler_;
  std::mutex kernels_mutex_;
  std::map<u64, Kernel> kernels_;  // By the address of the descriptor.
  std::atomic<bool> is_active_ = false;
  std::atomic<u64> activity_ = 0;
  ThreadPool pool_;
};

}  // namespace wavekiln::emu
