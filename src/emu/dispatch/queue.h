// A ring of packets in device memory, and the thread that does them in order, as a card's command
// processor would. Both come into being when they are first needed.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "emu/dispatch/machine.h"
#include "emu/dispatch/packet.h"
#include "emu/dispatch/signal.h"

namespace wavekiln::emu {

// What the submitter of a packet keeps alive until it has ended, such as its arguments, and how it
// takes part. The queue's thread makes these calls.
class PacketOwner {
 public:
  virtual ~PacketOwner() = default;

  virtual void begin() {}
  // For a dispatch packet. It may set the launch's options.
  virtual Result<> run(Machine& machine, Launch& launch) { return machine.run(launch); }
  // For an agent packet.
  virtual Result<> serve(const AgentPacket& packet);
  // A barrier packet is about to wait.
  virtual void note_waiting() {}
  virtual void end(const Result<>& /*outcome*/) {}
};

class Queue {
 public:
  // It hears of each packet that fails, before that packet's signal does.
  using FailureHandler = std::function<void(const Diagnostic&)>;

  explicit Queue(Machine& machine, FailureHandler on_failure = {})
      : machine_(machine), on_failure_(std::move(on_failure)) {}
  // Finishes what is queued.
  ~Queue();

  // Of its amd_queue_t, which kernels may read.
  Result<u64> address();

  // Waits while the ring is full. A dispatch packet's arguments have to be readable for
  // Kernel::readable_argument_bytes.
  Result<> submit(const auto& packet,
                  std::unique_ptr<PacketOwner> owner = std::make_unique<PacketOwner>()) {
    return add(std::bit_cast<Packet>(packet), std::move(owner));
  }

  [[nodiscard]] bool is_idle() const;
  // Waits for what is queued now, not for what others add meanwhile.
  void drain();

 private:
  Result<> open();
  Result<> add(const Packet& packet, std::unique_ptr<PacketOwner> owner);
  [[nodiscard]] Packet& slot(u64 index) const;
  void wait_until_read(std::unique_lock<std::mutex>& lock, u64 goal);
  void serve();
  void retire(const Packet& packet, std::unique_ptr<PacketOwner> owner);
  Result<> process(const Packet& packet, PacketOwner& owner);

  Machine& machine_;
  FailureHandler on_failure_;
  Mapping memory_;

  mutable std::mutex mutex_;
  std::condition_variable doorbell_;
  std::condition_variable retired_;
  std::deque<std::unique_ptr<PacketOwner>> owners_;  // Of the packets that have not begun.
  u64 write_index_ = 0;
  u64 read_index_ = 0;
  u64 nearest_goal_ = UINT64_MAX;  // The lowest read index that a thread waits for.
  // It counts a packet before its signal does, so whoever has waited for that finds the queue idle.
  std::atomic<u64> ended_ = 0;
  bool is_closing_ = false;
  std::jthread thread_;
};

}  // namespace wavekiln::emu
