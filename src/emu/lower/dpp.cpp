#include "emu/lower/dpp.h"

#include "emu/lower/rows.h"
#include "emu/semantics/cross_lane.h"

namespace wavekiln::emu {
namespace {

// DPP8 has no bit for `fi`, but two values of the src0 field.
constexpr u32 dpp8_fetching_inactive = 0xea;

template <unsigned Dwords>
void rearrange_active(Wave& wave, const Step& step, const DppPattern& pattern) {
  const LaneMask exec = wave.exec();
  const LaneMask readable = exec | pattern.always_readable;
  const Lanes* from = &wave.rows[step.src[0]];
  Lanes* to = &wave.rows[step.dst];
  LaneMask has_source = 0;
  for (unsigned lane = 0; lane < wave.lane_count(); ++lane) {
    const u8 source = pattern.source[lane];
    const bool is_valid = source < row_lanes && has_lane(readable, source);
    for (unsigned dword = 0; dword < Dwords; ++dword)
      to[dword][lane] = is_valid ? from[dword][source] : 0;
    has_source |= LaneMask{is_valid} << lane;
  }
  wave.set_mask(slot::exec, exec & pattern.allowed & (has_source | pattern.reads_zero));
}

// Where each lane reads if all are active.
struct FullPattern {
  std::array<u8, row_lanes> source;  // Beyond the row, where a zero is put, if there is none.
  LaneMask enabled;
};

FullPattern when_all_active(const DppPattern& pattern, unsigned lane_count) {
  FullPattern full{.enabled = pattern.reads_zero};
  for (unsigned lane = 0; lane < row_lanes; ++lane) {
    const u8 source = pattern.source[lane];
    const bool is_valid = source < (pattern.always_readable != 0 ? row_lanes : lane_count);
    full.source[lane] = is_valid ? source : row_lanes;
    full.enabled |= LaneMask{is_valid} << lane;
  }
  full.enabled &= pattern.allowed;
  return full;
}

void rearrange_all(Wave& wave, const Step& step, const FullPattern& pattern) {
  std::array<u32, row_lanes + 1> from;
  std::memcpy(from.data(), wave.rows[step.src[0]].data(), sizeof(Lanes));
  from.back() = 0;
  u32* __restrict to = wave.rows[step.dst].data();
  const unsigned count = wave.lane_count();
#pragma clang loop vectorize(disable) unroll_count(16)
  for (unsigned lane = 0; lane < count; ++lane) to[lane] = from[pattern.source[lane]];
  wave.set_mask(slot::exec, wave.lanes() & pattern.enabled);
}

struct Patterns {
  FullPattern full;
  DppPattern general;
};

template <unsigned Dwords>
void rearrange(Wave& wave, const Step& step) {
  const auto& [full, general] = step.data_as<Patterns>();
  wave.set(step.flag_out, wave.exec());
  if (Dwords == 1 && wave.is_all_active()) return rearrange_all(wave, step, full);
  rearrange_active<Dwords>(wave, step, general);
}

bool has_control(const Processor& processor, u32 control) {
  if (!sem::dpp_source(control, 0)) return false;
  if (control >= sem::first_row_xmask) return processor.is_rdna();
  if (control >= sem::first_row_share) return processor.has_dpp_row_broadcast();
  return !processor.is_rdna() || !sem::crosses_rows(control);
}

DppPattern within_sixteen(const isa::Instruction& instruction) {
  const u32 control = instruction.bits(Field::dpp_ctrl);
  DppPattern pattern{.allowed = 0,
                     .reads_zero = instruction.bits(Field::bound_ctrl) != 0 ? all_lanes : 0,
                     .always_readable = instruction.bits(Field::fi) != 0 ? all_lanes : 0};
  for (u8 lane = 0; lane < row_lanes; ++lane) {
    pattern.source[lane] = sem::dpp_source(control, lane).value_or(sem::no_lane);
    const u32 row_is_on = bit_field(instruction.bits(Field::row_mask), lane / 16, 1);
    const u32 bank_is_on = bit_field(instruction.bits(Field::bank_mask), lane / 4 % 4, 1);
    pattern.allowed |= LaneMask{row_is_on & bank_is_on} << lane;
  }
  return pattern;
}

DppPattern within_eight(const isa::Instruction& instruction) {
  DppPattern pattern{.always_readable =
                         instruction.bits(Field::fi) == dpp8_fetching_inactive ? all_lanes : 0};
  for (unsigned lane = 0; lane < row_lanes; ++lane)
    pattern.source[lane] = (lane & ~7U) | bit_field(instruction.bits(Field::dpp8), lane % 8 * 3, 3);
  return pattern;
}

}  // namespace

DppPattern dpp_pattern(const isa::Instruction& instruction) {
  return instruction.has(Field::dpp8) ? within_eight(instruction) : within_sixteen(instruction);
}

Row begin_dpp(Emitter& emitter, Row source, unsigned dwords) {
  const isa::Instruction& instruction = emitter.instruction();
  if (!has_dpp(instruction)) return source;
  if (!instruction.has(Field::dpp8) &&
      !has_control(emitter.processor(), instruction.bits(Field::dpp_ctrl)))
    emitter.illegal("this processor has no such DPP pattern");

  constexpr Behaviour narrows_exec{.reads = state::exec, .writes = state::exec};
  const DppPattern pattern = dpp_pattern(instruction);
  const Row result = emitter.temporary(dwords);
  emitter.emit(
      dwords == 2 ? plain<rearrange<2>, narrows_exec> : plain<rearrange<1>, narrows_exec>,
      {.dst = rows(result, dwords),
       .src = {rows(source, dwords)},
       .flag_out = saved_exec,
       .data = emitter.keep(Patterns{when_all_active(pattern, emitter.lane_count()), pattern})});
  return result;
}

void end_dpp(Emitter& emitter) {
  if (has_dpp(emitter.instruction())) restore_exec(emitter);
}

}  // namespace wavekiln::emu
