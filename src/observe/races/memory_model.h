// What the AMDGPU memory model looks like once it has become machine code. LLVM's "User Guide for
// AMDGPU Backend" lists the instructions for each ordering and scope; this reads that backwards.
#pragma once

#include "emu/semantics/types.h"
#include "formats/target/processor.h"
#include "isa/instruction.h"

namespace wavekiln::observe {

// A volatile access has the same bits as an atomic one, and counts as such.
enum class Way : emu::u8 {
  read,
  group_read,  // An atomic one whose scope is the workgroup.
  atomic_read,
  write,
  group_write,
  atomic_write,  // A store, or an update that gives the old value.
  accumulate,    // An update that does not.
  compare_and_swap,
};

constexpr bool is_write(Way way) { return way >= Way::write; }

struct MemoryUse {
  Way way = Way::read;
  bool signals = false;  // Other waves may be waiting for it.
  bool listens = false;  // It may be waiting for them.
  emu::u16 site = 0;     // In the kernel's AccessSites.
  emu::u8 rivals = 0;    // A bit for each way with which it may race.

  [[nodiscard]] bool may_race_with(Way other) const {
    return (rivals >> static_cast<unsigned>(other) & 1) != 0;
  }
};

MemoryUse memory_use_of(const isa::Instruction& instruction, const Processor& processor);

// Whether the two may run in either order. `are_neighbours` says that one workgroup makes both.
bool are_compatible(Way one, Way other, bool are_neighbours, const Processor& processor);

// Whether a kernel's access that meets a copy may be of a flag, which the host sets or polls so.
constexpr bool is_flag_for_host(Way way, bool is_written_by_copy) {
  return way == (is_written_by_copy ? Way::atomic_read : Way::atomic_write);
}

// At the scope of the device, or beyond.
bool invalidates_caches(const isa::Instruction& instruction, const Processor& processor);
bool writes_caches_back(const isa::Instruction& instruction);
// Whether a store that has ended may still be unseen by other workgroups.
bool needs_write_back(const Processor& processor);

}  // namespace wavekiln::observe
