// In which lanes each VGPR is live. Writing one ends the life of its old value only in the active
// lanes, so those are followed backwards, by the masks that hold them:
//
//   v_mov_b32 v1, 0                     v1 is live in no lane before this,
//   s_and_saveexec_b64 s[0:1], vcc      in those of EXEC before this,
//   v_mov_b32 v1, 1                     in those of s[0:1],
//   s_or_b64 exec, exec, s[0:1]         in those of EXEC and of s[0:1],
//   v_add_u32 v2, v1, v1                and in those of EXEC.
//
// If no mask is known to hold its lanes, a VGPR is *exposed*: it is live all the way back to the
// entry. So is one that is read across lanes.
//
// The bits of masks are followed in the same way. Compilers update a mask in the active lanes
// alone, by `s_andn2_b64 s[2:3], s[2:3], exec` and an OR, even if it has held nothing before.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "emu/ir/block.h"

namespace wavekiln::emu {

using RegisterBits = std::bitset<256>;

// A write to slots, seen as one to a mask.
struct MaskWrite {
  Place to;
  // The first slots of masks that together have every lane of the result, if any are known to.
  std::optional<std::vector<u16>> within{};
};

// Each reads what was there before the micro-op. Without `is_plain`, the micro-op may be skipped or
// may write only a part.
std::vector<MaskWrite> mask_writes_of(const Lowered& lowered, const MicroOp& op, bool is_plain,
                                      u8 mask_slots);

// A read of a mask that matters only in some lanes.
struct MaskRead {
  enum class Where : u8 {
    active,
    as_result,           // In those where the result is live.
    as_result_inactive,  // The same, but for the active ones.
  };

  Place from;
  Where where;
};

// Of a plain micro-op. If SCC is live, it depends on all of the result.
std::vector<MaskRead> mask_reads_of(const Lowered& lowered, const MicroOp& op, u8 mask_slots);

// Of VGPRs, or of slots.
class LiveLanes {
 public:
  static LiveLanes all();

  // These take what is live after something to what is live before it.
  void read_in_active_lanes(const RegisterBits& vgprs);
  void read_in_any_lane(const RegisterBits& vgprs) { exposed_ |= vgprs; }
  void write_in_active_lanes(const RegisterBits& vgprs);
  void write_in_all_lanes(const RegisterBits& registers);
  // For slots. In `after`, the result has not yet been written.
  void read_mask(MaskRead read, Place result, const LiveLanes& after);
  void write_masks(const std::vector<MaskWrite>& writes, u8 mask_slots);
  void know_to_be_empty(u16 mask) { by_mask_.erase(mask); }

  [[nodiscard]] RegisterBits in_any_lane() const;
  [[nodiscard]] RegisterBits beyond_active_lanes() const;

  void operator|=(const LiveLanes& other);
  bool operator==(const LiveLanes&) const = default;

 private:
  void add(u16 mask, const RegisterBits& vgprs);

  std::map<u16, RegisterBits> by_mask_;  // By its first slot. None of these is empty.
  RegisterBits exposed_;
};

}  // namespace wavekiln::emu
