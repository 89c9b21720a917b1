// A ring of packets that the program fills. When it rings the doorbell, the new packets go to one
// of the emulator's streams, which is how they come to be checked and traced as HIP's are.
#pragma once

#include "api/hsa/agent.h"
#include "api/hsa/signal.h"

namespace wavekiln::hsa {

struct Runtime;

// amd_queue_t, which starts with the hsa_queue_t that the program has.
struct QueueHeader {
  u32 type;
  u32 features = 1;  // It dispatches kernels.
  emu::Packet* ring;
  Signal* doorbell;
  u32 size;
  u32 reserved0 = 0;
  u64 id;
  std::array<u32, 4> reserved1{};
  std::atomic<u64> write_index = 0;
  u32 shared_aperture;
  u32 private_aperture;
  std::array<u32, 14> reserved2{};
  std::atomic<u64> read_index = 0;
  std::array<u32, 30> reserved3{};
};
static_assert(sizeof(QueueHeader) == 256);

class Queue {
 public:
  static constexpr u32 least_packets = 64;
  static constexpr u32 most_packets = 16384;
  static constexpr u32 cooperative_type = 2;

  struct ErrorCallback {
    void (*function)(Code, const QueueHeader*, void* data);
    void* data;
  };

  static Result<std::shared_ptr<Queue>> create(Runtime& runtime, Agent& agent, u32 size, u32 type,
                                               ErrorCallback on_error);

  Queue(Runtime& runtime, Agent& agent, ErrorCallback on_error)
      : runtime_(runtime), agent_(agent), on_error_(on_error) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  // Waits for the kernel that is running, and drops the other packets.
  ~Queue();

  [[nodiscard]] QueueHeader& header() const { return *header_; }
  [[nodiscard]] Agent& agent() const { return agent_; }

  void take_packets();
  // No more packets run.
  void inactivate();

  // One bit for each compute unit. Kernels give the same results on any.
  std::vector<u32> unit_mask;

 private:
  Result<> submit(const emu::Packet& packet);
  Result<> submit_dispatch(const emu::DispatchPacket& packet);
  // It waits until each group has a condition that holds.
  Result<> submit_barrier(std::vector<std::vector<Condition>> groups, u64 completion_signal);
  void retire(u64 completion_signal);
  void fail(const Diagnostic& problem);

  Runtime& runtime_;
  Agent& agent_;
  ErrorCallback on_error_;
  emu::DeviceMemory::Claim memory_;
  QueueHeader* header_ = nullptr;
  // The runtime sets it up with one kernel, for the next.
  emu::GlobalWaveSync global_sync_;
  Signal is_inactive_;

  std::mutex mutex_;
  u64 taken_ = 0;
  u64 start_time_ = 0;  // Of the packet that is running.
  std::shared_ptr<EmuStream> stream_;
};

}  // namespace wavekiln::hsa
