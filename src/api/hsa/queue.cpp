#include "api/hsa/queue.h"

#include <cstdio>

#include "api/hsa/runtime.h"
#include "emu/memory/aperture.h"

namespace wavekiln::hsa {
namespace {

// The types that only a program's own queues have.
constexpr auto vendor_packet = emu::PacketType{0};
constexpr auto empty_slot = emu::PacketType{1};
constexpr auto barrier_or = emu::PacketType{5};

// hsa_amd_barrier_value_packet_t.
struct ValueBarrierPacket {
  static constexpr u8 own_format = 2;

  u16 header;
  u8 format;
  std::array<u8, 5> reserved0;
  const Signal* signal;
  i64 operand;
  i64 mask;
  Condition::Test test;
  std::array<u32, 5> reserved1;
  u64 completion_signal;
};

Signal* signal_at(u64 handle) { return reinterpret_cast<Signal*>(emu::pointer_to(handle)); }

std::vector<Condition> dependencies_of(const emu::Packet& packet) {
  std::vector<Condition> conditions;
  for (const u64 handle : std::bit_cast<emu::BarrierPacket>(packet).dependencies) {
    if (handle != 0) conditions.push_back({signal_at(handle)});
  }
  return conditions;
}

}  // namespace

Result<std::shared_ptr<Queue>> Queue::create(Runtime& runtime, Agent& agent, u32 size, u32 type,
                                             ErrorCallback on_error) {
  static std::atomic<u64> next_id = 0;
  const Gpu& gpu = *agent.gpu;
  emu::DeviceMemory::Claim memory =
      TRY(gpu.memory().allocate(emu::page_bytes + size * sizeof(emu::Packet), emu::Owner::launch));
  Signal* doorbell = TRY(runtime.signals.create(0));
  auto* ring = reinterpret_cast<emu::Packet*>(emu::pointer_to(memory->base() + emu::page_bytes));
  std::fill_n(ring, size, emu::Packet{.type = empty_slot});

  const auto queue = std::make_shared<Queue>(runtime, agent, on_error);
  queue->header_ =
      new (emu::pointer_to(memory->base())) QueueHeader{.type = type,
                                                        .ring = ring,
                                                        .doorbell = doorbell,
                                                        .size = size,
                                                        .id = next_id++,
                                                        .shared_aperture = emu::shared_aperture,
                                                        .private_aperture = emu::private_aperture};
  doorbell->kind = Signal::doorbell;
  doorbell->queue = queue->header_;
  queue->memory_ = std::move(memory);
  queue->stream_ = gpu.emulator.backend().add_stream();
  return queue;
}

Queue::~Queue() {
  inactivate();
  stream_.reset();
  runtime_.signals.destroy(header_->doorbell);
}

void Queue::inactivate() {
  is_inactive_.value = 1;
  runtime_.signals.announce(&is_inactive_);
}

// The program writes a packet's type last.
void Queue::take_packets() {
  const std::scoped_lock lock(mutex_);
  while (is_inactive_.value == 0 && taken_ - header_->read_index < header_->size) {
    emu::Packet& slot = header_->ring[taken_ % header_->size];
    if (std::atomic_ref(slot.type).load() == empty_slot) return;
    ++taken_;
    if (const Result<> submitted = submit(emu::Packet(slot)); !submitted) fail(submitted.error());
  }
}

Result<> Queue::submit(const emu::Packet& packet) {
  std::vector<std::vector<Condition>> groups;
  const auto by_value = std::bit_cast<ValueBarrierPacket>(packet);
  if (packet.type == emu::PacketType::kernel_dispatch)
    return submit_dispatch(std::bit_cast<emu::DispatchPacket>(packet));
  if (packet.type == emu::PacketType::barrier_and) {
    for (const Condition& condition : dependencies_of(packet)) groups.push_back({condition});
  } else if (packet.type == barrier_or) {
    if (auto any = dependencies_of(packet); !any.empty()) groups.push_back(std::move(any));
  } else if (packet.type == vendor_packet && by_value.format == ValueBarrierPacket::own_format) {
    if (by_value.signal != nullptr)
      groups.push_back({{by_value.signal, by_value.test, by_value.operand, by_value.mask}});
  } else {
    return Diagnostic{Status::invalid_launch, "bad-packet",
                      cat("a queue was given a packet of type ", static_cast<unsigned>(packet.type),
                          " and format ", unsigned{by_value.format}),
                      "give it kernel dispatches and barriers; the emulator has no counters"};
  }
  return submit_barrier(std::move(groups), packet.completion_signal);
}

Result<> Queue::submit_dispatch(const emu::DispatchPacket& packet) {
  const auto [kernel, code] = TRY(runtime_.loader.kernel_at(*agent_.gpu, packet.kernel_object));
  if (kernel->metadata.belongs_to_runtime()) {
    runtime_.loader.unprotect_for(kernel->metadata, packet.kernarg_address);
  } else {
    runtime_.memory.note_arguments(kernel->metadata, packet.kernarg_address);
  }
  ReadyLaunch launch{
      .packet = packet,
      .kernel = kernel,
      .global_sync = header_->type == cooperative_type ? &global_sync_ : nullptr,
      .on_begin =
          [this] {
            start_time_ = timestamp();
            return is_inactive_.value == 0;
          },
      .on_end = [this, signal = packet.completion_signal, kept = code](
                    const Result<>& outcome) { outcome ? retire(signal) : fail(outcome.error()); }};
  launch.packet.completion_signal = 0;
  return stream_->dispatch(std::move(launch));
}

Result<> Queue::submit_barrier(std::vector<std::vector<Condition>> groups, u64 completion_signal) {
  for (std::vector<Condition>& group : groups)
    group.push_back({&is_inactive_, Condition::not_equal});
  return stream_->call([this, groups = std::move(groups), completion_signal] {
    for (const std::vector<Condition>& group : groups) runtime_.signals.wait_for_any(group);
    start_time_ = timestamp();
    retire(completion_signal);
  });
}

void Queue::retire(u64 completion_signal) {
  if (is_inactive_.value != 0) return;
  std::atomic_ref(header_->ring[header_->read_index % header_->size].type) = empty_slot;
  ++header_->read_index;
  runtime_.signals.complete(signal_at(completion_signal), start_time_);
}

// As on a card, the queue stops, and the program ends unless it has asked to be told.
void Queue::fail(const Diagnostic& problem) {
  inactivate();
  std::fflush(stdout);
  std::fprintf(stderr, "wavekiln: a queue stops\n%s\n", problem.to_string().c_str());
  if (problem.status == Status::invalid_launch || problem.status == Status::no_code_for_device)
    note_refused_call(problem, /*is_printed=*/true);
  if (problem.status == Status::illegal_address) {
    if (!runtime_.report_memory_fault(agent_)) std::abort();
  } else {
    if (on_error_.function == nullptr) std::abort();
    on_error_.function(Reply(problem).code, header_, on_error_.data);
  }
}

}  // namespace wavekiln::hsa
