// The packets of HSA's Architected Queuing Language, AQL, by which a runtime gives work to a card.
// A signal is named by its address, and 0 is none.
#pragma once

#include <array>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

// The low byte of a packet's header. The other holds fences, which the emulator does not need.
enum class PacketType : u8 { kernel_dispatch = 2, barrier_and = 3, agent_dispatch = 4 };

// hsa_kernel_dispatch_packet_t.
struct DispatchPacket {
  PacketType type = PacketType::kernel_dispatch;
  u8 fences = 0;
  u16 dimensions = 3;
  std::array<u16, 3> workgroup_size{1, 1, 1};
  u16 reserved0 = 0;
  std::array<u32, 3> grid_size{1, 1, 1};  // In work-items.
  u32 private_segment_size = 0;           // Scratch, for each work-item.
  u32 group_segment_size = 0;             // LDS.
  u64 kernel_object = 0;                  // The address of the kernel's descriptor.
  u64 kernarg_address = 0;
  u64 reserved1 = 0;
  u64 completion_signal = 0;
};

// hsa_barrier_and_packet_t: the queue waits until each of the signals is zero.
struct BarrierPacket {
  PacketType type = PacketType::barrier_and;
  u8 fences = 0;
  std::array<u16, 3> reserved0{};
  std::array<u64, 5> dependencies{};
  u64 reserved1 = 0;
  u64 completion_signal = 0;
};

// hsa_agent_dispatch_packet_t: work for the host, such as a copy, in its place among the kernels.
struct AgentPacket {
  PacketType type = PacketType::agent_dispatch;
  u8 fences = 0;
  u16 function = 0;
  u32 reserved0 = 0;
  u64 return_address = 0;
  std::array<u64, 4> arguments{};
  u64 reserved1 = 0;
  u64 completion_signal = 0;
};

// Any of them.
struct Packet {
  PacketType type;
  std::array<std::byte, 55> body;
  u64 completion_signal;
};
static_assert(sizeof(Packet) == 64);

}  // namespace wavekiln::emu
