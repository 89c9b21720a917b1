// The host's side of "hostcall", by which ROCm's device libraries print and get memory for malloc.
//
// A wave takes a packet from a free list in a shared buffer, fills eight words for each lane, puts
// it on a ready list, rings a doorbell and waits. The doorbell ends in an interrupt message, and
// the emulator serves the ready list right there, on the wave's own thread.
//
// A kernel can write anything to the buffer, so nothing read from it is trusted.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "emu/memory/device_memory.h"
#include "emu/semantics/types.h"

namespace wavekiln::emu {

class HostServices {
 public:
  // A wave holds at most one packet.
  HostServices(const DeviceMemory& memory, unsigned resident_waves);

  // The values of two hidden arguments. Each is set up when a kernel first has it.
  Result<u64> hostcall_buffer();
  Result<u64> heap();

  // True if it has freed memory. Throws a Fault for a request that cannot be served.
  bool serve();
  // What kernels have printed since the last call. Nothing is kept before the first.
  std::string take_printed();

 private:
  using Pages = std::unique_ptr<AddressSpace::Claim>;
  using Words = std::array<u64, 8>;
  struct Block {
    Pages pages;
    DeviceMemory::Charge charge;
  };

  void serve_lane(u32 service, Words& words);
  void continue_message(Words& words);
  u64 manage_memory(u64 address_to_free, u64 size);

  const DeviceMemory& memory_;
  u64 packet_count_;
  std::mutex mutex_;
  Pages buffer_;
  Pages heap_;
  std::map<u64, Block> blocks_;               // Of malloc, by the address that the kernel has.
  std::map<u64, std::vector<u64>> messages_;  // Of printf, until they are whole.
  u64 last_message_ = 0;
  std::optional<std::string> printed_;
};

}  // namespace wavekiln::emu
