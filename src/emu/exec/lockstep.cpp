#include "emu/exec/lockstep.h"

#include "emu/exec/control_flow.h"

namespace wavekiln::emu {
namespace {

const Step* give_way(Wave& wave, const Step& step) {
  if (wave.group.size() == 1) return &step + 1;
  wave.gave_way = wave.branches_left >= 0;
  return pause(wave, &step + 1);
}

template <LdsUse Use>
const Step* turn_to(Wave& wave, const Step& step) {
  const LdsUse before = std::exchange(wave.lds_use, Use);
  return before == Use || before == LdsUse::none ? &step + 1 : give_way(wave, step);
}

}  // namespace

void keep_in_step(Emitter& emitter, bool is_store) {
  if (emitter.has(isa::loads_to_lds)) return emitter.emit(plain<give_way>);
  const LdsUse use = is_store ? LdsUse::writing : LdsUse::reading;
  if (std::exchange(emitter.translation().lds_use, use) == use) return;
  emitter.emit(is_store ? plain<turn_to<LdsUse::writing>> : plain<turn_to<LdsUse::reading>>);
}

}  // namespace wavekiln::emu
