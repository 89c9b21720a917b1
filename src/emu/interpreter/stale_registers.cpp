#include "emu/interpreter/stale_registers.h"

namespace wavekiln::emu {

void StaleRegisters::note_writes_of(const Block& block) {
  Registers results;
  for (const Lowered& lowered : block.instructions) {
    for (const MicroOp& op : lowered.ops) {
      note_written(vgprs_written_by(op));
      op.for_each_write([&](Place place) { results.add(place); });
      if (op.writes(state::any_sgpr)) results.slots.set();
    }
  }
  written_slots_ |= results.slots;
  find_lines();
}

void StaleRegisters::note_live_at_entry(const Registers& live) {
  live_vgprs_ = live.followed();
  live_slots_ = live.slots;
  find_lines();
}

// Most writes of EXEC and M0 are not among a micro-op's operands.
void StaleRegisters::find_lines() {
  SgprLines lines = 1 << slot::exec / slots_per_line | 1 << slot::m0 / slots_per_line;
  for (unsigned slot = 0; slot < slot::end_of_file; ++slot) {
    if (written_slots_[slot] && live_slots_[slot]) lines |= 1 << slot / slots_per_line;
  }
  lines_ = lines;
}

}  // namespace wavekiln::emu
