// A scalar ALU instruction is a semantic function of at most two operands. Its flag is SCC.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "emu/interpreter/handler.h"
#include "emu/lower/lowerings.h"

namespace wavekiln::emu {

namespace detail {

template <class T>
T scalar_argument(const Wave& wave, const Step& step, unsigned index) {
  if constexpr (std::same_as<T, Flag>) {
    return {wave.get<u32>(slot::scc) != 0};
  } else {
    return wave.read<T>(step.scalar[index]);
  }
}

template <auto Function, bool TestsResult>
struct OnScalars;

template <class Result, class... Parameters, Result (*Function)(Parameters...), bool TestsResult>
struct OnScalars<Function, TestsResult> {
  static void run(Wave& wave, const Step& step) {
    const Result result = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Function(scalar_argument<Parameters>(wave, step, Index)...);
    }(std::index_sequence_for<Parameters...>());

    if constexpr (std::same_as<Result, bool>) {
      wave.set<u32>(slot::scc, result);
    } else if constexpr (gives_flag<Result>) {
      wave.set(step.dst, result.value);
      wave.set<u32>(slot::scc, result.flag);
    } else {
      wave.set(step.dst, result);
      if constexpr (TestsResult) wave.set<u32>(slot::scc, result != 0);
    }
  }
};

template <auto Function, bool TestsResult>
inline constexpr Primitive on_scalars{
    name_in_source<Function>(),
    {.reads = signature_of(Function).takes_flag ? state::scc : State{},
     .writes = TestsResult || signature_of(Function).gives_flag ? state::scc : State{}},
    on_any_host<OnScalars<Function, TestsResult>::run>,
    fusing<Function>(Fusion::Form::scalars)};

}  // namespace detail

struct ScalarFunction {
  Signature signature;
  const Primitive* primitive;
};

// Sets SCC only if the function gives a flag.
template <auto Function>
inline constexpr ScalarFunction scalar{signature_of(Function),
                                       &detail::on_scalars<Function, false>};

// Sets SCC to whether the result is not zero.
template <auto Function>
inline constexpr ScalarFunction tested{signature_of(Function), &detail::on_scalars<Function, true>};

using ScalarSources = std::array<Field, 2>;

struct ScalarOp {
  std::string_view name;
  ScalarFunction function;
  ScalarSources sources{Field::src0, Field::src1};
};

Lowering scalar_lowering(ScalarFunction function,
                         ScalarSources sources = {Field::src0, Field::src1});
void add_ops(Lowerings& table, std::span<const ScalarOp> ops);

// Of 64 bits.
void emit_scalar_move(Emitter& emitter, Place to, Scalar from);

}  // namespace wavekiln::emu
