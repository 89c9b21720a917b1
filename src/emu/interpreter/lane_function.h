// Makes primitives from a semantic function, by applying it to every lane of some rows.
#pragma once

#include <span>
#include <utility>

#include "emu/interpreter/handler.h"
#include "emu/ir/signature.h"

namespace wavekiln::emu {

namespace detail {

// Where a function is being applied: to which step, and from which lane on.
struct At {
  const Wave& wave;
  const Step& step;
  std::size_t first;
};

// Gives each lane of a run its argument of type T. `index` is into Step::src, or for a scalar into
// Step::scalar.
template <class T, bool IsScalar, unsigned Run>
struct Source {
  const u32* low;

  [[gnu::always_inline]] Source(At at, unsigned index)
      : low(&at.wave.rows[at.step.src[index]][at.first]) {}

  [[gnu::always_inline]] T operator[](std::size_t lane) const {
    if constexpr (sizeof(T) == 8) return from_bits<T>(low[lane] | u64{low[row_lanes + lane]} << 32);
    return from_bits<T>(low[lane]);
  }
};

template <class T, unsigned Run>
struct Source<T, true, Run> {
  T value;

  [[gnu::always_inline]] Source(At at, unsigned index)
      : value(at.wave.read<T>(at.step.scalar[index])) {}
  [[gnu::always_inline]] T operator[](std::size_t) const { return value; }
};

template <class T, unsigned Run>
struct Source<Uniform<T>, false, Run> : Source<Uniform<T>, true, Run> {
  [[gnu::always_inline]] Source(At at, unsigned) : Source<Uniform<T>, true, Run>(at, 0) {}
};

template <unsigned Run>
struct Source<Flag, false, Run> {
  LaneTest<Run> flags;

  [[gnu::always_inline]] Source(At at, unsigned) : flags(at.wave.mask(at.step.flag_in), at.first) {}
  [[gnu::always_inline]] Flag operator[](std::size_t lane) const { return {flags[lane]}; }
};

template <unsigned Run>
struct Source<LaneId, false, Run> {
  u32 first;

  [[gnu::always_inline]] Source(At at, unsigned) : first(at.first) {}
  [[gnu::always_inline]] LaneId operator[](std::size_t lane) const {
    return {first + static_cast<u32>(lane)};
  }
};

// A 16-bit result is zero-extended.
template <class T>
[[gnu::always_inline]] inline void put(T value, u32* low, auto& flags, std::size_t lane) {
  if constexpr (std::same_as<T, bool>) {
    flags[lane] = value;
  } else if constexpr (gives_flag<T>) {
    put(value.value, low, flags, lane);
    flags[lane] = value.flag;
  } else {
    low[lane] = static_cast<u32>(bits_of(value));
    if constexpr (sizeof(T) == 8) low[row_lanes + lane] = static_cast<u32>(bits_of(value) >> 32);
  }
}

// `Scalars` has a bit for each operand that is one.
template <auto Function, unsigned Scalars>
struct OverLanes;

template <class Result, class... Parameters, Result (*Function)(Parameters...), unsigned Scalars>
struct OverLanes<Function, Scalars> {
  static constexpr unsigned result_rows = divide_up(type_of<Result>.bits, 32);

  static constexpr bool is_scalar(unsigned operand) { return (Scalars >> operand & 1) != 0; }
  static constexpr unsigned index_of(unsigned operand) {
    return is_scalar(operand) ? std::popcount(Scalars & ((1U << operand) - 1)) : operand;
  }

  static void run(auto batch, Wave& wave, const Step& step) { run(batch, wave, step, step.dst); }

  [[gnu::always_inline]] static void run(auto batch, Wave& wave, const Step& step, Row to) {
    const LaneMask flagged = compute(batch, wave, step, to);
    if constexpr (gives_flag<Result>) wave.set_mask(step.flag_out, flagged);
  }

  // Gives the flags of the active lanes.
  [[gnu::always_inline]] static LaneMask compute(auto batch, Wave& wave, const Step& step, Row to) {
    return compute(batch, wave, step, to, std::index_sequence_for<Parameters...>());
  }

  template <std::size_t... Index>
  [[gnu::always_inline]] static LaneMask compute(auto batch, Wave& wave, const Step& step, Row to,
                                                 std::index_sequence<Index...> /*indices*/) {
    const LaneMask exec = wave.exec();
    LaneMask flagged = 0;
    for_each_run(wave, batch, [&](std::size_t first) {
      const At at{wave, step, first};
      flagged |= apply(batch, exec >> first, &wave.rows[to][first],
                       Source<Parameters, is_scalar(Index), batch.run>(at, index_of(Index))...)
                 << first;
    });
    return flagged & exec;
  }

  // To one run of lanes. Gives their flags.
  [[gnu::always_inline]] static LaneMask apply(auto batch, LaneMask active, u32* to,
                                               const auto&... sources) {
    FlagsFor<decltype(batch)> flags;
    const auto one_lane = [&](std::size_t lane) __attribute__((always_inline)) {
      [[clang::always_inline]] put(Function(sources[lane]...), to, flags, lane);
    };
    if constexpr (batch == 1) {
      flags = {};
      for_each_lane_in(static_cast<u32>(active), one_lane);
    } else {
      for_each_lane_of_run(batch, one_lane);
    }
    if constexpr (gives_flag<Result>) return flags.pack();
    return 0;
  }

  static void lane_by_lane(Wave& wave, const Step& step) { run(Batch<1>(), wave, step); }
};

template <auto Function, auto Guard, auto Usual, bool IsSerial>
struct UsuallyOverLanes {
  static constexpr unsigned result_rows = OverLanes<Function, 0>::result_rows;

  [[gnu::always_inline]] static void run(auto batch, Wave& wave, const Step& step, Row to) {
    if (OverLanes<Guard, 0>::compute(batch, wave, step, to) == wave.exec())
      return OverLanes<Usual, 0>::run(batch, wave, step, to);
    if constexpr (IsSerial) {
      OverLanes<Function, 0>::run(Batch<1>(), wave, step, to);
    } else {
      OverLanes<Function, 0>::run(batch, wave, step, to);
    }
  }
};

template <auto Function, auto Guard, auto Usual, bool IsSerial>
inline constexpr Primitive usually_over_lanes{
    name_in_source<Function>(),
    {},
    on_each_host<UsuallyOverLanes<Function, Guard, Usual, IsSerial>>,
    fusing<Function>(Fusion::Form::lanes, 0, &usual_case<Guard, Usual>)};

template <auto Function, unsigned Scalars = 0, Behaviour Does = {}, bool HasSelector = false,
          auto Fused = Function>
inline constexpr Primitive over_lanes{name_in_source<Function>(), Does,
                                      on_each_host<OverLanes<Function, Scalars>>,
                                      fusing<Fused>(Fusion::Form::lanes, HasSelector)};

template <auto Function, Fusion::Form Fused>
inline constexpr Primitive lane_by_lane{name_in_source<Function>(),
                                        {},
                                        on_any_host<OverLanes<Function, 0>::lane_by_lane>,
                                        fusing<Function>(Fused)};

}  // namespace detail

// A primitive that takes one or two operands straight from SGPRs or constants.
struct ScalarVariant {
  unsigned operands;  // A bit for each.
  const Primitive* primitive;
};

template <auto Function, unsigned... Operands>
inline constexpr ScalarVariant scalar_variants[] = {
    {Operands, &detail::over_lanes<Function, Operands>}...};

template <auto Function>
inline constexpr ScalarVariant with_scalar_selector[] = {
    {0b100, &detail::over_lanes<Function, 0b100, {}, true>}};

template <auto Function, unsigned Operands, auto Folding>
inline constexpr ScalarVariant folding_variant[] = {
    {Operands, &detail::over_lanes<Function, Operands, {}, false, Folding>}};

struct LaneFunction {
  Signature signature{};
  const Primitive* primitive = nullptr;
  // The first that fits is taken. Any other scalar is broadcast to a row beforehand.
  std::span<const ScalarVariant> variants{};

  explicit constexpr operator bool() const { return primitive != nullptr; }
};

// The ways to compile a function, from the fastest to run to the fastest to build.

// Vectorised, with variants for the operands that are often scalars: by default the first.
template <auto Function, unsigned Operands = 0b001, unsigned... Others>
inline constexpr LaneFunction hot{signature_of(Function), &detail::over_lanes<Function>,
                                  scalar_variants<Function, Operands, Others...>};

// The same, for a function whose third operand chooses what it does with the others.
template <auto Function>
inline constexpr LaneFunction selecting{signature_of(Function), &detail::over_lanes<Function>,
                                        with_scalar_selector<Function>};

// Vectorised. If those operands are scalars, the JIT takes another function of the same meaning,
// which constants make shorter.
template <auto Function, unsigned Operands, auto Folding>
inline constexpr LaneFunction folding{signature_of(Function), &detail::over_lanes<Function>,
                                      folding_variant<Function, Operands, Folding>};

// Vectorised, with a shorter function for when its guard holds in all the active lanes. See
// semantics/usual.h. With `IsSerial`, the other cases are taken as `serial` takes them.
template <auto Function, auto Guard, auto Usual, bool IsSerial = false>
inline constexpr LaneFunction mostly{signature_of(Function),
                                     &detail::usually_over_lanes<Function, Guard, Usual, IsSerial>};

// Vectorised.
template <auto Function>
inline constexpr LaneFunction simd{signature_of(Function), &detail::over_lanes<Function>};

// In the interpreter one active lane at a time, for functions that are seldom met, or that have a
// costly path which a vector would take in every lane.
template <auto Function>
inline constexpr LaneFunction serial{signature_of(Function),
                                     &detail::lane_by_lane<Function, Fusion::Form::lanes>};

// The same, and never in the JIT, which cannot vectorise a loop, a table or a call.
template <auto Function>
inline constexpr LaneFunction unfused{signature_of(Function),
                                      &detail::lane_by_lane<Function, Fusion::Form::none>};

}  // namespace wavekiln::emu
