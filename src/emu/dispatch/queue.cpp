#include "emu/dispatch/queue.h"

#include "emu/memory/aperture.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

// The amd_queue_t comes first, and the ring after it.
constexpr u64 shared_aperture_at = 0x40;
constexpr u64 private_aperture_at = 0x44;
constexpr u64 ring_at = 256;
constexpr u64 ring_packets = 16384;

Diagnostic unsupported_packet(std::string_view what) {
  return {Status::not_supported, "bad-packet", cat("a queue was given ", what),
          "give it kernel dispatch and barrier-AND packets"};
}

Result<> wait_for(const BarrierPacket& barrier, PacketOwner& owner) {
  for (const u64 handle : barrier.dependencies) {
    if (handle == 0) continue;
    const Signal& signal = Signal::from(handle);
    if (!signal.is_reached()) owner.note_waiting();
    TRY(signal.wait());
  }
  return {};
}

}  // namespace

Result<> PacketOwner::serve(const AgentPacket& /*packet*/) {
  return unsupported_packet("an agent packet that nothing serves");
}

Queue::~Queue() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  doorbell_.notify_one();
}

Result<> Queue::open() {
  if (memory_.size() != 0) return {};
  memory_ = TRY(machine_.memory().map(ring_at + ring_packets * sizeof(Packet), Owner::launch));
  store(memory_.data() + shared_aperture_at, shared_aperture);
  store(memory_.data() + private_aperture_at, private_aperture);
  return {};
}

Result<u64> Queue::address() {
  const std::scoped_lock lock(mutex_);
  TRY(open());
  return address_of(memory_.data());
}

Packet& Queue::slot(u64 index) const {
  return reinterpret_cast<Packet*>(memory_.data() + ring_at)[index % ring_packets];
}

Result<> Queue::add(const Packet& packet, std::unique_ptr<PacketOwner> owner) {
  std::unique_lock lock(mutex_);
  TRY(open());
  while (write_index_ - read_index_ >= ring_packets) wait_until_read(lock, read_index_ + 1);
  if (!thread_.joinable()) thread_ = std::jthread([this] { serve(); });
  owners_.push_back(std::move(owner));
  slot(write_index_++) = packet;
  lock.unlock();
  doorbell_.notify_one();
  return {};
}

bool Queue::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return ended_ == write_index_;
}

void Queue::drain() {
  std::unique_lock lock(mutex_);
  // A host function may call exit().
  if (thread_.get_id() == std::this_thread::get_id()) return;
  wait_until_read(lock, write_index_);
}

// Waking a thread takes longer than a small kernel, so it is not done for every packet.
void Queue::wait_until_read(std::unique_lock<std::mutex>& lock, u64 goal) {
  while (read_index_ < goal) {
    nearest_goal_ = std::min(nearest_goal_, goal);
    retired_.wait(lock);
  }
}

void Queue::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    doorbell_.wait(lock, [&] { return !owners_.empty() || is_closing_; });
    if (owners_.empty()) return;
    std::unique_ptr<PacketOwner> owner = std::move(owners_.front());
    owners_.pop_front();
    const Packet& packet = slot(read_index_);
    lock.unlock();
    retire(packet, std::move(owner));
    lock.lock();
    if (++read_index_ < nearest_goal_) continue;
    nearest_goal_ = UINT64_MAX;
    retired_.notify_all();
  }
}

void Queue::retire(const Packet& packet, std::unique_ptr<PacketOwner> owner) {
  owner->begin();
  const Result<> outcome = process(packet, *owner);
  if (!outcome && on_failure_) on_failure_(outcome.error());
  owner->end(outcome);
  ++ended_;
  if (packet.completion_signal != 0) Signal::from(packet.completion_signal).complete(outcome);
}

Result<> Queue::process(const Packet& packet, PacketOwner& owner) {
  switch (packet.type) {
    case PacketType::kernel_dispatch: {
      const Region queue{address_of(memory_.data()), memory_.size()};
      Launch launch = TRY(Launch::of_packet(machine_, address_of(&packet), queue));
      return owner.run(machine_, launch);
    }
    case PacketType::barrier_and: return wait_for(std::bit_cast<BarrierPacket>(packet), owner);
    case PacketType::agent_dispatch: return owner.serve(std::bit_cast<AgentPacket>(packet));
  }
  return unsupported_packet(cat("a packet of type ", static_cast<unsigned>(packet.type)));
}

}  // namespace wavekiln::emu
