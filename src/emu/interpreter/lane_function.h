// Makes primitives from a semantic function, by applying it to every lane of some rows.
#pragma once

#include <span>
#include <utility>

#include "emu/interpreter/handler.h"
#include "emu/ir/signature.h"

namespace wavekiln::emu {

namespace detail {

// Gives each lane its argument of type T. `index` is into Step::src, or for a scalar Step::scalar.
template <class T, bool IsScalar>
struct Source {
  const Lanes* rows;

  [[gnu::always_inline]] Source(const Wave& wave, const Step& step, unsigned index, LaneFlags&)
      : rows(&wave.rows[step.src[index]]) {}

  [[gnu::always_inline]] T operator[](unsigned lane) const {
    if constexpr (sizeof(T) == 8) return from_bits<T>(rows[0][lane] | u64{rows[1][lane]} << 32);
    return from_bits<T>(rows[0][lane]);
  }
};

template <class T>
struct Source<T, true> {
  T value;

  [[gnu::always_inline]] Source(const Wave& wave, const Step& step, unsigned index, LaneFlags&)
      : value(wave.read<T>(step.scalar[index])) {}

  [[gnu::always_inline]] T operator[](unsigned) const { return value; }
};

template <class T>
struct Source<Uniform<T>, false> : Source<Uniform<T>, true> {
  [[gnu::always_inline]] Source(const Wave& wave, const Step& step, unsigned, LaneFlags& flags)
      : Source<Uniform<T>, true>(wave, step, 0, flags) {}
};

template <>
struct Source<Flag, false> {
  const LaneFlags& flags;

  [[gnu::always_inline]] Source(const Wave& wave, const Step& step, unsigned, LaneFlags& storage)
      : flags(storage) {
    storage.unpack(wave.get<LaneMask>(step.flag_in));
  }

  [[gnu::always_inline]] Flag operator[](unsigned lane) const { return {flags[lane] != 0}; }
};

template <>
struct Source<LaneId, false> {
  [[gnu::always_inline]] Source(const Wave&, const Step&, unsigned, LaneFlags&) {}
  [[gnu::always_inline]] LaneId operator[](unsigned lane) const { return {lane}; }
};

// A 16-bit result is zero-extended.
template <class T>
[[gnu::always_inline]] inline void put(T value, Lanes* rows, LaneFlags& flags, unsigned lane) {
  if constexpr (std::same_as<T, bool>) {
    flags[lane] = value;
  } else if constexpr (gives_flag<T>) {
    put(value.value, rows, flags, lane);
    flags[lane] = value.flag;
  } else {
    rows[0][lane] = static_cast<u32>(bits_of(value));
    if constexpr (sizeof(T) == 8) rows[1][lane] = static_cast<u32>(bits_of(value) >> 32);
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

  static void run(auto batch, Wave& wave, const Step& step) {
    run(batch, wave, step, std::index_sequence_for<Parameters...>());
  }

  template <std::size_t... Index>
  [[gnu::always_inline]] static void run(auto batch, Wave& wave, const Step& step,
                                         std::index_sequence<Index...> /*indices*/) {
    LaneFlags flags;
    apply(batch, wave, step,
          Source<Parameters, is_scalar(Index)>(wave, step, index_of(Index), flags)...);
  }

  [[gnu::always_inline]] static void apply(auto batch, Wave& wave, const Step& step,
                                           auto... sources) {
    const LaneMask exec = wave.exec();
    Lanes* rows = &wave.rows[step.dst];
    LaneFlags flags;
    const auto one_lane = [&](unsigned lane) __attribute__((always_inline)) {
      [[clang::always_inline]] put(Function(sources[lane]...), rows, flags, lane);
    };
    if constexpr (batch == 1) {
      flags = {};
      for_each_lane_in(exec, one_lane);
    } else {
      for_each_lane(batch, one_lane);
    }
    if constexpr (gives_flag<Result>) wave.set_mask(step.flag_out, flags.pack() & exec);
  }

  static void lane_by_lane(Wave& wave, const Step& step) { run(Batch<1>(), wave, step); }
};

template <auto Function, unsigned Scalars = 0, Behaviour Does = {}>
inline constexpr Primitive over_lanes{name_in_source<Function>(), Does,
                                      on_each_host<OverLanes<Function, Scalars>>};

template <auto Function>
inline constexpr Primitive lane_by_lane{
    name_in_source<Function>(), {}, on_any_host<OverLanes<Function, 0>::lane_by_lane>};

}  // namespace detail

// A primitive that takes one or two operands straight from SGPRs or constants.
struct ScalarVariant {
  unsigned operands;  // A bit for each.
  const Primitive* primitive;
};

template <auto Function, unsigned... Operands>
inline constexpr ScalarVariant scalar_variants[] = {
    {Operands, &detail::over_lanes<Function, Operands>}...};

struct LaneFunction {
  Signature signature{};
  const Primitive* primitive = nullptr;
  // The first that fits is taken. Any other scalar is broadcast to a row beforehand.
  std::span<const ScalarVariant> variants{};

  explicit constexpr operator bool() const { return primitive != nullptr; }
};

// Three ways to compile a function, from the fastest to run to the fastest to build.

// Vectorised, with variants for the operands that are often scalars: by default the first.
template <auto Function, unsigned Operands = 0b001, unsigned... Others>
inline constexpr LaneFunction hot{signature_of(Function), &detail::over_lanes<Function>,
                                  scalar_variants<Function, Operands, Others...>};

// Vectorised.
template <auto Function>
inline constexpr LaneFunction simd{signature_of(Function), &detail::over_lanes<Function>};

// One active lane at a time, for functions that call the math library or are seldom met.
template <auto Function>
inline constexpr LaneFunction serial{signature_of(Function), &detail::lane_by_lane<Function>};

}  // namespace wavekiln::emu
