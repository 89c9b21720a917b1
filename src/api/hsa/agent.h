#pragma once

#include <deque>

#include "api/hsa/api_call.h"
#include "runtime/backends/emu/emu_stream.h"
#include "runtime/backends/emu/visible_devices.h"

namespace wavekiln::hsa {

struct Agent;

// A kind of memory that an agent offers. HSA's older calls say "region" for the same thing.
struct Pool {
  enum Flag : u8 { for_arguments = 1, fine_grained = 2, coarse_grained = 4, extended_scope = 8 };

  Agent* owner;
  u32 flags;  // None for LDS.

  [[nodiscard]] bool is_lds() const { return flags == 0; }
};

struct Gpu {
  VisibleDevice identity;
  DeviceModel model;
  Emulator emulator;
  std::string isa;  // "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-".
  // For copies. With two, one that waits does not hold up those that go the other way.
  std::array<std::shared_ptr<EmuStream>, 2> copy_engines;

  [[nodiscard]] emu::Machine& machine() const { return emulator.backend().machine(); }
  [[nodiscard]] const emu::DeviceMemory& memory() const { return emulator.memory(); }
};

struct Agent {
  u32 node;
  std::unique_ptr<Gpu> gpu;  // Null for the host.
  std::deque<Pool> pools{};
};

}  // namespace wavekiln::hsa
