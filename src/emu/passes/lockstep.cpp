#include "emu/passes/lockstep.h"

#include "emu/interpreter/control_flow.h"

namespace wavekiln::emu {
namespace {

const Step* give_way(Wave& wave, const Step& step) {
  if (wave.shared.group.size() == 1) return step.next();
  wave.turn.gave_way = wave.turn.branches_left >= 0;
  return pause(wave, step.next());
}

template <LdsUse Use>
const Step* turn_to(Wave& wave, const Step& step) {
  const LdsUse before = std::exchange(wave.turn.lds_use, Use);
  return before == Use || before == LdsUse::none ? step.next() : give_way(wave, step);
}

template <auto Body>
constexpr const Primitive* pausing = &plain<Body, {}, Fusion::Form::pause>;

}  // namespace

void keep_waves_in_step(Block& block) {
  LdsUse known = LdsUse::none;  // The wave's, if this block has set it.
  for (Lowered& lowered : block.instructions) {
    // A whole tile is copied in a loop, which would give way in every round.
    const bool loads_to_lds = lowered.instruction && lowered.instruction->has(isa::loads_to_lds) &&
                              lowered.instruction->info().unit != isa::Unit::tensor;
    for (auto op = lowered.ops.begin(); op != lowered.ops.end(); ++op) {
      if (op->is(OpKind::barrier)) known = LdsUse::none;
      if (op->behaviour().space != isa::Space::lds) continue;

      const Primitive* before = pausing<give_way>;
      if (!loads_to_lds) {
        const LdsUse use = op->is_store ? LdsUse::writing : LdsUse::reading;
        if (std::exchange(known, use) == use) continue;
        before =
            op->is_store ? pausing<turn_to<LdsUse::writing>> : pausing<turn_to<LdsUse::reading>>;
      }
      op = lowered.ops.insert(op, applying(*before)) + 1;
    }
  }
}

}  // namespace wavekiln::emu
