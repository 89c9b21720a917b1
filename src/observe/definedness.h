// Which lanes of each VGPR, and which bits of each SGPR, hold no value that the kernel gave them.
//
// Compiled code copies and combines such garbage all the time, and later drops it. So, as in
// Valgrind, reading it is no finding. It spreads to the results, and is reported, at the place
// where it was first read, once it decides an address or a branch or is stored to device memory.
#pragma once

#include "emu/dispatch/launch.h"
#include "observe/register_set.h"

namespace wavekiln::observe {

struct Site;

// Where an undefined value was first read.
struct Origin {
  enum class Kind : u8 {
    in_register,
    in_lds,
    in_scratch,
    in_memory,
    beyond_lds,
    beyond_arguments,
    beyond_memory
  };

  const Site* site;
  u64 where;  // A register's number, an offset or an address.
  Kind kind;
  u8 bytes;
  u8 wave;
  u8 lane;
  bool was_computed_with;  // Else it has only been copied, as padding is.
};

class Definedness {
 public:
  void start(const Wave& wave, const Launch& launch);

  // Lanes without a work-item count as defined, which keeps them off the slow path.
  [[nodiscard]] LaneMask launched_lanes() const { return launched_lanes_; }

  [[nodiscard]] u64 undefined(unsigned number) const {
    if (!tainted.has(number)) return 0;
    if (!untouched_.has(number)) return masks_[number];
    return number >= reg::first_vgpr ? launched_lanes_ : UINT32_MAX;
  }

  // Null if the undefined part was never written.
  [[nodiscard]] const Origin* origin(unsigned number) const {
    return has_origin_.has(number) ? &origins_[number] : nullptr;
  }

  // Of the lanes or bits in `part`, those in `mask` become undefined and the others defined.
  void write(unsigned number, u64 part, u64 mask, const Origin& origin) {
    mask &= part & (number >= reg::first_vgpr ? launched_lanes_ : UINT32_MAX);
    masks_[number] = (undefined(number) & ~part) | mask;
    untouched_.remove(number);
    masks_[number] != 0 ? tainted.add(number) : tainted.remove(number);
    if (mask == 0) return;
    origins_[number] = origin;
    has_origin_.add(number);
  }

  RegisterSet tainted;  // Those with anything undefined. Removing one defines it.

 private:
  LaneMask launched_lanes_ = 0;
  RegisterSet untouched_;
  RegisterSet has_origin_;
  std::array<u64, tracked_registers> masks_;
  std::array<Origin, tracked_registers> origins_;
};

// Moves the definedness of an instruction's sources to its results, before it runs.
void propagate(Wave& wave, const Site& site);

// Where the undefined part of a register came from, which may be this very read.
Origin origin_of(const Wave& wave, const Site& site, unsigned number, unsigned lane);

// `use` completes "the value is".
void report_use(const Wave& wave, const Site& site, unsigned lane, const Origin& origin,
                std::string_view use);

}  // namespace wavekiln::observe
