// Which operations can share a segment. The code of one has three parts:
//
//   s_add_u32 s4, s4, 1        *Early* work on slots, and the checks, come first,
//   v_add_u32 v0, s4, v0       then the loop over the batches of lanes,
//   v_cmp_lt_u32 vcc, v0, v1
//   s_and_b64 s[6:7], vcc, s[8:9]    and last the *late* work, which needs the flags of all lanes.
//
// So a segment ends where a lane would need a late result other than its own flag, where early work
// would need a row that the loop writes, or where EXEC has changed. A store to global memory is a
// segment by itself.
#pragma once

#include <bitset>

#include "emu/jit/mask_logic.h"

namespace wavekiln::emu::jit {

class Dependences {
 public:
  // Says whether the operation may follow those so far, and marks it if it is late.
  bool admit(Operation& operation, const Fusion& fusion);

 private:
  [[nodiscard]] bool any_late(Place place) const;
  [[nodiscard]] bool is_only_own_flag(const Operation& operation, Place place) const;
  [[nodiscard]] bool is_on_flags(const MaskLogic& logic) const;
  [[nodiscard]] bool has_rows_for_early_work(const Operation& operation) const;
  [[nodiscard]] bool may_overlap(const Operation& first, const Operation& second) const;
  [[nodiscard]] bool keeps_order_in_memory(const Operation& access) const;
  void note_write(Place place, bool is_late);

  std::bitset<slot::count> written_slots_;
  std::bitset<slot::count> late_;
  std::bitset<row::count> written_rows_;
  std::vector<Place> lane_flags_;
  std::vector<Operation> accesses_;  // Other than in LDS.
  bool has_changed_exec_ = false;
  bool has_shared_store_ = false;
  bool is_empty_ = true;
};

}  // namespace wavekiln::emu::jit
