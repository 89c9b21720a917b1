// A scalar ALU instruction is a semantic function of at most two operands. Its flag is SCC.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "emu/exec/emitter.h"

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

}  // namespace detail

struct ScalarFunction {
  Signature signature;
  Handler handler;
};

// Sets SCC only if the function gives a flag.
template <auto Function>
inline constexpr ScalarFunction scalar{signature_of(Function),
                                       plain<detail::OnScalars<Function, false>::run>};

// Sets SCC to whether the result is not zero.
template <auto Function>
inline constexpr ScalarFunction tested{signature_of(Function),
                                       plain<detail::OnScalars<Function, true>::run>};

using ScalarSources = std::array<Field, 2>;

struct ScalarOp {
  std::string_view mnemonic;
  ScalarFunction function;
  ScalarSources sources{Field::src0, Field::src1};
};

Lowering scalar_lowering(ScalarFunction function,
                         ScalarSources sources = {Field::src0, Field::src1});
void add_ops(OpcodeTable& table, std::span<const ScalarOp> ops);

// Of 64 bits.
void emit_scalar_move(Emitter& emitter, u16 to, Scalar from);

}  // namespace wavekiln::emu
