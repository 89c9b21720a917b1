#include "emu/exec/dpp.h"

#include "emu/exec/rows.h"
#include "emu/semantics/cross_lane.h"

namespace wavekiln::emu {
namespace {

// DPP8 has no bit for `fi`, but two values of the src0 field.
constexpr u32 dpp8_fetching_inactive = 0xea;

template <unsigned Dwords>
void rearrange(Wave& wave, const Step& step) {
  const auto& pattern = step.kept<DppPattern>();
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
  wave.set(slot::saved_exec, exec);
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

// Stands before `rearrange`, and skips it if all lanes are active.
const Step* rearrange_all(Wave& wave, const Step& step) {
  if (!wave.is_all_active()) return &step + 1;
  const auto& pattern = step.kept<FullPattern>();
  std::array<u32, row_lanes + 1> from;
  std::memcpy(from.data(), wave.rows[step.src[0]].data(), sizeof(Lanes));
  from.back() = 0;
  u32* __restrict to = wave.rows[step.dst].data();
  const unsigned count = wave.lane_count();
#pragma clang loop vectorize(disable) unroll_count(16)
  for (unsigned lane = 0; lane < count; ++lane) to[lane] = from[pattern.source[lane]];
  wave.set(slot::saved_exec, wave.lanes());
  wave.set_mask(slot::exec, wave.lanes() & pattern.enabled);
  return &step + 2;
}

bool has_control(const Processor& processor, u32 control) {
  if (!sem::dpp_source(control, 0)) return false;
  if (control >= sem::first_row_xmask) return processor.is_rdna();
  if (control >= sem::first_row_share) return processor.has_dpp_row_broadcast();
  return !processor.is_rdna() || !sem::crosses_rows(control);
}

DppPattern within_sixteen(const Emitter& emitter) {
  const u32 control = emitter.bits(Field::dpp_ctrl);
  if (!has_control(emitter.processor(), control))
    emitter.illegal("this processor has no such DPP pattern");
  DppPattern pattern{.allowed = 0,
                     .reads_zero = emitter.bits(Field::bound_ctrl) != 0 ? all_lanes : 0,
                     .always_readable = emitter.bits(Field::fi) != 0 ? all_lanes : 0};
  for (u8 lane = 0; lane < row_lanes; ++lane) {
    pattern.source[lane] = sem::dpp_source(control, lane).value_or(sem::no_lane);
    const u32 row_is_on = bit_field(emitter.bits(Field::row_mask), lane / 16, 1);
    const u32 bank_is_on = bit_field(emitter.bits(Field::bank_mask), lane / 4 % 4, 1);
    pattern.allowed |= LaneMask{row_is_on & bank_is_on} << lane;
  }
  return pattern;
}

DppPattern within_eight(const Emitter& emitter) {
  DppPattern pattern{.always_readable =
                         emitter.bits(Field::fi) == dpp8_fetching_inactive ? all_lanes : 0};
  for (unsigned lane = 0; lane < row_lanes; ++lane)
    pattern.source[lane] = (lane & ~7U) | bit_field(emitter.bits(Field::dpp8), lane % 8 * 3, 3);
  return pattern;
}

}  // namespace

DppPattern dpp_pattern(const Emitter& emitter) {
  return emitter.has(Field::dpp8) ? within_eight(emitter) : within_sixteen(emitter);
}

Row begin_dpp(Emitter& emitter, Row source, unsigned dwords) {
  if (!has_dpp(emitter)) return source;
  const DppPattern pattern = dpp_pattern(emitter);
  const Row result = emitter.temporary(dwords);
  if (dwords == 1) {
    const Scalar full = emitter.keep(when_all_active(pattern, emitter.lane_count()));
    emitter.emit(plain<rearrange_all>, {.scalar = {{{}, full}}, .dst = result, .src = {source}});
  }
  emitter.emit(dwords == 2 ? plain<rearrange<2>> : plain<rearrange<1>>,
               {.scalar = {{{}, emitter.keep(pattern)}}, .dst = result, .src = {source}});
  return result;
}

void end_dpp(Emitter& emitter) {
  if (has_dpp(emitter)) restore_exec(emitter);
}

}  // namespace wavekiln::emu
