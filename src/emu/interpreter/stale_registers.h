// A register is *stale* if a wave may have changed it, and the next may read it before writing it.
// Only those have to be put back when a wave starts.
#pragma once

#include <atomic>

#include "emu/ir/block.h"
#include "emu/ir/liveness.h"

namespace wavekiln::emu {

// Has a bit for each *line* of the scalar registers, which is as many as the host copies at once.
using SgprLines = u8;
inline constexpr unsigned slots_per_line = 16;

// Which of these may differ from how they start.
struct DirtyRegisters {
  VgprSet followed_vgprs = ~VgprSet{0};
  SgprLines sgpr_lines = 0xff;
};

// Of one kernel. It learns more as more of the code is translated.
class StaleRegisters {
 public:
  // These two are thread-safe.
  [[nodiscard]] DirtyRegisters now() const {
    return {written_vgprs_.load(std::memory_order_relaxed) &
                live_vgprs_.load(std::memory_order_relaxed),
            lines_.load(std::memory_order_relaxed)};
  }
  void note_written(VgprSet vgprs) {
    if ((vgprs & ~written_vgprs_.load(std::memory_order_relaxed)) != 0)
      written_vgprs_.fetch_or(vgprs, std::memory_order_relaxed);
  }

  void note_writes_of(const Block& block);
  void note_live_at_entry(const Registers& live);

 private:
  void find_lines();

  std::atomic<VgprSet> written_vgprs_ = 0;
  std::atomic<VgprSet> live_vgprs_ = ~VgprSet{0};
  SlotSet written_slots_;
  SlotSet live_slots_ = Registers::all().slots;
  std::atomic<SgprLines> lines_ = 0;
};

}  // namespace wavekiln::emu
