#include "emu/exec/dpp.h"

#include "emu/semantics/cross_lane.h"

namespace wavekiln::emu {
namespace {

constexpr u32 first_row_broadcast = 0x150;
constexpr u32 control_count = 0x160;

const auto source_lanes = [] {
  std::array<std::array<i8, wave_size>, control_count> table{};
  for (u32 control = 0; control < control_count; ++control) {
    for (int lane = 0; lane < static_cast<int>(wave_size); ++lane) {
      table[control][lane] = static_cast<i8>(sem::dpp_source(control, lane).value_or(sem::no_lane));
    }
  }
  return table;
}();

// scalar[0] has the lanes that the masks allow, and scalar[1] those that read zero instead of being
// switched off when their source is missing or inactive.
template <unsigned Dwords>
void rearrange(Wave& wave, const Step& step) {
  const LaneMask exec = wave.exec();
  const Lanes* from = &wave.rows[step.src[0]];
  Lanes* to = &wave.rows[step.dst];
  LaneMask has_source = 0;
  for (unsigned lane = 0; lane < wave_size; ++lane) {
    const auto source = static_cast<u8>(source_lanes[step.offset][lane]);
    const bool is_valid = source < wave_size && has_lane(exec, source);
    for (unsigned dword = 0; dword < Dwords; ++dword)
      to[dword][lane] = is_valid ? from[dword][source] : 0;
    has_source |= LaneMask{is_valid} << lane;
  }
  wave.set(slot::saved_exec, exec);
  wave.set(slot::exec, exec & step.scalar[0].constant & (has_source | step.scalar[1].constant));
}

void restore_exec(Wave& wave, const Step& /*step*/) {
  wave.set(slot::exec, wave.get<LaneMask>(slot::saved_exec));
}

}  // namespace

Row begin_dpp(Emitter& emitter, Row source, unsigned dwords) {
  const u32 control = emitter.bits(Field::dpp_ctrl);
  if (!sem::dpp_source(control, 0) ||
      (control >= first_row_broadcast && !emitter.processor().has_dpp_row_broadcast())) {
    emitter.illegal("this processor has no such DPP pattern");
  }

  LaneMask allowed = 0;
  for (unsigned lane = 0; lane < wave_size; ++lane) {
    const u32 row_is_on = bit_field(emitter.bits(Field::row_mask), lane / 16, 1);
    const u32 bank_is_on = bit_field(emitter.bits(Field::bank_mask), lane / 4 % 4, 1);
    allowed |= LaneMask{row_is_on & bank_is_on} << lane;
  }
  const LaneMask reads_zero = emitter.bits(Field::bound_ctrl) != 0 ? all_lanes : 0;
  const Row result = emitter.temporary(dwords);
  emitter.emit(dwords == 2 ? plain<rearrange<2>> : plain<rearrange<1>>,
               {.scalar = {{{allowed}, {reads_zero}}},
                .offset = static_cast<i32>(control),
                .dst = result,
                .src = {source}});
  return result;
}

void end_dpp(Emitter& emitter) { emitter.emit(plain<restore_exec>); }

}  // namespace wavekiln::emu
