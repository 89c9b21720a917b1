// Instructions that move data between lanes, or between a lane and an SGPR.
#include "emu/semantics/cross_lane.h"

#include "emu/lower/rows.h"
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu {
namespace {

// These three ignore EXEC.

void read_lane(Wave& wave, const Step& step) {
  wave.set(step.dst, wave.rows[step.src[0]][wave.read<u32>(step.scalar[1]) % wave.lane_count()]);
}

void read_first_lane(Wave& wave, const Step& step) {
  wave.set(step.dst, wave.rows[step.src[0]][first_lane(wave.exec())]);
}

void write_lane(Wave& wave, const Step& step) {
  wave.rows[step.dst][wave.read<u32>(step.scalar[1]) % wave.lane_count()] =
      wave.read<u32>(step.scalar[0]);
}

template <bool IsFirst>
void lower_read(Emitter& emitter) {
  emitter.emit(plain < IsFirst ? read_first_lane : read_lane, {}, Fusion::Form::read_lane,
               IsFirst >,
               {.dst = emitter.sgprs(Field::vdst),
                .src = {rows(source_row(emitter, Field::src0, type_of<u32>))},
                .scalar = {{{}, emitter.scalar(Field::src1, type_of<u32>)}}});
}

void lower_write_lane(Emitter& emitter) {
  change_in_place(emitter, Field::vdst, [&](Row to) {
    emitter.emit(plain<write_lane>, {.dst = rows(to),
                                     .scalar = {emitter.scalar(Field::src0, type_of<u32>),
                                                emitter.scalar(Field::src1, type_of<u32>)}});
  });
}

void change_both(Emitter& emitter, auto change) {
  change_in_place(emitter, Field::vdst, [&](Row destination) {
    change_in_place(emitter, Field::src0, [&](Row source) { change(destination, source); });
  });
}

void lower_swap(Emitter& emitter) {
  change_both(emitter, [&](Row a, Row b) {
    const Row saved = compute(emitter, simd<sem::move<u32>>, {a});
    copy_rows(emitter, a, b);
    copy_rows(emitter, b, saved);
  });
}

void lower_swap_halves(Emitter& emitter) {
  const auto half = [&](Field field) {
    return emitter.instruction()[field].is_high_half ? high_half : low_half;
  };
  const auto put = [&](Field field, Row value) {
    copy_rows(emitter, emitter.vgpr(field),
              replace_part(emitter, value, emitter.vgpr(field), half(field)));
  };
  const Row destination = read_part(emitter, emitter.vgpr(Field::vdst), half(Field::vdst));
  put(Field::vdst, read_part(emitter, emitter.vgpr(Field::src0), half(Field::src0)));
  put(Field::src0, destination);
}

// What a lane gets whose source is inactive.
enum class IfInactive : u8 { zero, fetch, keep };

// Eight neighbouring lanes mostly read from one such group, which is a single shuffle for the host.
template <std::size_t Count>
[[gnu::always_inline]] inline void look_up(Lanes& to, const Lanes& from, auto source_of) {
  using Eight = u32 __attribute__((ext_vector_type(8), may_alias));
  // With the sources in an array of their own, the compiler can vectorise finding them.
  Lanes sources;
  for_each_lane<Count, Count / 8>(Batch<8>(),
                                  [&](unsigned lane) { sources[lane] = source_of(lane); });
  std::array<Eight, Count / 8> found;
  Eight strays = 0;
#pragma unroll
  for (std::size_t first = 0; first < Count; first += 8) {
    const u32 group = source_of(first) & ~7U;
    const Eight wanted = reinterpret_cast<const Eight&>(sources[first]);
    found[first / 8] = __builtin_shufflevector(reinterpret_cast<const Eight&>(from[group]), wanted);
    strays |= wanted ^ group;
  }
  if (__builtin_reduce_or(strays >> 3) == 0) [[likely]] {
    __builtin_memcpy_inline(to.data(), found.data(), sizeof found);
    return;
  }
  const Lanes old = from;
#pragma clang loop vectorize(disable) unroll_count(16)
  for (std::size_t lane = 0; lane < Count; ++lane) to[lane] = old[sources[lane]];
}

[[gnu::always_inline]] inline void gather(Wave& wave, Row to, const Lanes& from, auto source_of,
                                          IfInactive rule = IfInactive::zero) {
  const bool is_all_active = wave.is_all_active();
  const bool are_all_readable = rule == IfInactive::fetch || is_all_active;
  Lanes& readable = wave.rows[row::staging + 1];
  if (!are_all_readable) {
    readable = {};
    copy_active(wave, Batch<32>(), readable.data(), from.data());
  }
  Lanes& staged = wave.rows[is_all_active ? to : row::staging];
  const Lanes& values = are_all_readable ? from : readable;
  wave.is_wave32 ? look_up<32>(staged, values, source_of) : look_up<64>(staged, values, source_of);
  if (is_all_active) return;

  if (rule == IfInactive::keep) {
    const LaneMask exec = wave.exec();
    for_each_lane_in(exec, [&](unsigned lane) {
      if (!has_lane(exec, source_of(lane))) staged[lane] = wave.rows[to][lane];
    });
  }
  wave.merge(wave, to, 1);
}

IfInactive rule_of(bool fetches_inactive, bool has_bound_control) {
  if (fetches_inactive) return IfInactive::fetch;
  return has_bound_control ? IfInactive::zero : IfInactive::keep;
}

// Each lane picks one of its own 16, or with `Across` of the other 16 in its half of the wave. It
// does so by its own VGPR, or by its nibble of two scalars.
template <unsigned Across, bool HasNibbles>
void permute_sixteen(Wave& wave, const Step& step) {
  const auto source_of = [&](unsigned lane) {
    const u32 choices = wave.rows[step.src[HasNibbles && lane % 16 >= 8 ? 2 : 1]][lane];
    return ((lane & ~15U) ^ Across) | bit_field(choices, HasNibbles ? lane % 8 * 4 : 0, 4);
  };
  gather(wave, step.dst, wave.rows[step.src[0]], source_of, static_cast<IfInactive>(step.offset));
}

template <unsigned Across, bool HasNibbles>
void lower_permute_sixteen(Emitter& emitter) {
  // These two bits stand where op_sel does.
  const IfInactive rule = rule_of(emitter.has_modifier(0, isa::modifier::op_sel),
                                  emitter.has_modifier(1, isa::modifier::op_sel));
  const Place low = rows(source_row(emitter, Field::src1, type_of<u32>));
  const Place high = HasNibbles ? rows(source_row(emitter, Field::src2, type_of<u32>)) : Place{};
  emitter.emit(plain<permute_sixteen<Across, HasNibbles>>,
               {.dst = emitter.vgprs(Field::vdst),
                .src = {emitter.vgprs(Field::src0), low, high},
                .offset = static_cast<i32>(rule)});
}

// These go by a scalar within groups of lanes, and read inactive lanes too.
template <u32 (*Source)(u32 lane, u32 selector, u32 width)>
void permute_in_groups(Wave& wave, const Step& step) {
  const u32 selector = wave.read<u32>(step.scalar[0]);
  const u32 given = wave.read<u32>(step.scalar[1]);
  const u32 width =
      std::has_single_bit(given) && given < wave.lane_count() ? given : wave.lane_count();
  gather(
      wave, step.dst, wave.rows[step.src[0]],
      [&](unsigned lane) { return Source(lane, selector, width); }, IfInactive::fetch);
}

u32 chosen_lane(u32 lane, u32 which, u32 width) { return lane / width * width + which % width; }
u32 lane_below(u32 lane, u32 by, u32 width) { return by <= lane % width ? lane - by : lane; }
u32 lane_above(u32 lane, u32 by, u32 width) { return by < width - lane % width ? lane + by : lane; }
u32 mirrored_lane(u32 lane, u32 bits, u32 width) {
  return (lane ^ bits) / width <= lane / width ? lane ^ bits : lane;
}

template <auto Source>
void lower_permute_in_groups(Emitter& emitter) {
  emitter.emit(plain<permute_in_groups<Source>>,
               {.dst = emitter.vgprs(Field::vdst),
                .src = {emitter.vgprs(Field::src0)},
                .scalar = {emitter.scalar(Field::src1, type_of<u32>),
                           emitter.scalar(Field::src2, type_of<u32>)}});
}

// For ds_bpermute.
u32 address_in_group(u32 which, u32 width, LaneId lane) {
  return 4 * chosen_lane(lane.value, which % 64, std::max(width, 1U));
}

void exchange_halves(Wave& wave, const Step& step) {
  gather(
      wave, step.dst, wave.rows[step.src[0]], [](unsigned lane) { return lane ^ 32; },
      IfInactive::fetch);
}

void lower_exchange_halves(Emitter& emitter) {
  if (emitter.is_wave32()) return;
  emitter.emit(plain<exchange_halves>,
               {.dst = emitter.vgprs(Field::vdst), .src = {emitter.vgprs(Field::src0)}});
}

// Each odd run of `Run` lanes, or each even one, takes the source's neighbouring run.
template <unsigned Run, bool IsOdd>
void take_runs(Wave& wave, const Step& step) {
  const auto rule = static_cast<IfInactive>(step.offset);
  const LaneMask readable = rule == IfInactive::fetch ? all_lanes : wave.exec();
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    if (((lane & Run) != 0) != IsOdd) return;
    if (has_lane(readable, lane ^ Run)) {
      wave.rows[step.dst][lane] = wave.rows[step.src[0]][lane ^ Run];
    } else if (rule == IfInactive::zero) {
      wave.rows[step.dst][lane] = 0;
    }
  });
}

// The odd runs in vdst change places with the even ones in src0.
template <unsigned Run>
void lower_swap_runs(Emitter& emitter) {
  const IfInactive rule =
      rule_of(emitter.bits(Field::fi) != 0, emitter.bits(Field::bound_ctrl) != 0);
  change_both(emitter, [&](Row first, Row second) {
    const Row old_first = compute(emitter, simd<sem::move<u32>>, {first});
    const auto offset = static_cast<i32>(rule);
    emitter.emit(plain<take_runs<Run, true>>,
                 {.dst = rows(first), .src = {rows(second)}, .offset = offset});
    emitter.emit(plain<take_runs<Run, false>>,
                 {.dst = rows(second), .src = {rows(old_first)}, .offset = offset});
  });
}

// The next three use the LDS crossbar but no LDS. scalar[0] has the bits of a lane's number that an
// address can choose.

unsigned addressed_lane(const Wave& wave, const Step& step, unsigned lane) {
  return sem::blend(step.scalar[0].constant, (wave.rows[step.src[0]][lane] + step.offset) / 4,
                    lane);
}

struct Swizzle {
  static void run(auto /*batch*/, Wave& wave, const Step& step) {
    gather(wave, step.dst, wave.rows[step.src[0]],
           [&](unsigned lane) { return sem::swizzle_source(step.offset, lane); });
  }
};

template <IfInactive Rule>
struct Pull {
  static void run(auto /*batch*/, Wave& wave, const Step& step) {
    gather(
        wave, step.dst, wave.rows[step.src[1]],
        [&](unsigned lane) { return addressed_lane(wave, step, lane); }, Rule);
  }
};

void push(Wave& wave, const Step& step) {
  Lanes& received = wave.rows[row::staging] = {};
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    received[addressed_lane(wave, step, lane)] = wave.rows[step.src[1]][lane];
  });
  wave.merge(wave, step.dst, 1);
}

template <const Primitive& Crossbar>
void lower_crossbar(Emitter& emitter) {
  const Place data = emitter.has(Field::data0) ? emitter.vgprs(Field::data0) : Place{};
  const unsigned reach = emitter.processor().permutes_within_halves() ? 32 : emitter.lane_count();
  emitter.emit(Crossbar, {.dst = emitter.vgprs(Field::vdst),
                          .src = {emitter.vgprs(Field::addr), data},
                          .scalar = {constant(reach - 1)},
                          .offset = static_cast<i32>(emitter.bits(Field::offset))});
}

}  // namespace

void add_cross_lane_ops(Lowerings& table) {
  table.add({
      {"v_readlane_b32", lower_read<false>},
      {"v_readfirstlane_b32", lower_read<true>},
      {"v_writelane_b32", lower_write_lane},
      {"v_swap_b32", lower_swap},
      {"v_swap_b16", lower_swap_halves},
      {"v_permlane16_b32", lower_permute_sixteen<0, true>},
      {"v_permlane16_var_b32", lower_permute_sixteen<0, false>},
      {"v_permlanex16_b32", lower_permute_sixteen<16, true>},
      {"v_permlanex16_var_b32", lower_permute_sixteen<16, false>},
      {"v_permlane_bcast_b32", lower_permute_in_groups<chosen_lane>},
      {"v_permlane_up_b32", lower_permute_in_groups<lane_below>},
      {"v_permlane_down_b32", lower_permute_in_groups<lane_above>},
      {"v_permlane_xor_b32", lower_permute_in_groups<mirrored_lane>},
      {"v_permlane_idx_gen_b32", vector_lowering(unfused<address_in_group>)},
      {"v_permlane64_b32", lower_exchange_halves},
      {"v_permlane16_swap_b32", lower_swap_runs<16>},
      {"v_permlane32_swap_b32", lower_swap_runs<32>},
      {"ds_swizzle_b32", lower_crossbar<vectorised<Swizzle>>},
      {"ds_bpermute_b32",
       lower_crossbar<vectorised<Pull<IfInactive::zero>, {}, Fusion{Fusion::Form::pull}>>},
      {"ds_bpermute_fi_b32", lower_crossbar<vectorised<Pull<IfInactive::fetch>>>},
      {"ds_permute_b32", lower_crossbar<plain<push>>},
  });
}

}  // namespace wavekiln::emu
