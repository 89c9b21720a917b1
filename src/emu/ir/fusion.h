// What the JIT has to know of a primitive, to *fuse* it with its neighbours into one piece of host
// code. The JIT has no semantics of its own. The build compiles every semantic function a second
// time, to LLVM's bitcode, and a primitive names its function by the mangled name of a type.
#pragma once

#include <typeinfo>
#include <utility>

#include "emu/ir/signature.h"

namespace wavekiln::emu {

struct Fusion {
  enum class Form : u8 {
    none,      // It is left to the interpreter.
    pause,     // So is this, but the rest of its instruction need not be.
    shortcut,  // A faster way to do what follows it, which the JIT has no use for.
    // The function, in every lane. `detail` says whether its last operand is a *selector*, which
    // makes it much shorter if it is known.
    lanes,
    scalars,  // The function, once. Its flag is SCC.
    on_exec,  // The same, of its operand and EXEC. `detail` says whether it gives the old EXEC.
    copy,     // Of slots, from the first operand to the first result.
    exec_override,  // For the length of one instruction, it changes EXEC or puts it back.
    // It reads one lane of a row. `detail` says whether that is the first active one.
    read_lane,
    pull,  // Each lane reads the lane that its address names, or zero if that one is inactive.
    // These are for progressions.
    linear,   // The function on the first lane. See interpreter/first_lane.h.
    bounded,  // The same. `detail` is the operand that varies.
    spread,
    // Loads. For those of vectors, `detail` says whether they extend the sign.
    uniform_load,
    contiguous_load,
    scalar_load,
    // A store along a progression.
    contiguous_store,
    // Each of these two follows a locator.
    load,
    store,
    // Locators. A forecast turns the first into one of the others.
    in_flat,
    in_global,
    in_lds,
    in_scratch,
    // `detail` says whether it is taken when its operand is not zero. A jump has no operand.
    branch,
  };

  // See semantics/usual.h.
  struct UsualCase {
    const std::type_info* guard;
    const std::type_info* function;
  };

  Form form = Form::none;
  u8 detail = 0;
  const std::type_info* function = nullptr;
  const UsualCase* usual = nullptr;
};

#ifdef WAVEKILN_SEMANTIC_BITCODE
#define WAVEKILN_IN_BITCODE gnu::used
#else
#define WAVEKILN_IN_BITCODE
#endif

// A semantic function behind one shape of parameter list. It ignores the arguments that it has no
// parameter for.
template <auto Function>
struct OneLane;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct OneLane<Function> {
  static constexpr Signature signature = signature_of(Function);

  template <u8 Width>
  using Word = std::conditional_t<Width == 64, u64, u32>;
  using A = Word<signature.parameters[0].bits>;
  using B = Word<signature.parameters[1].bits>;
  using C = Word<signature.parameters[2].bits>;
  using Value = Word<signature.result.bits>;

  [[WAVEKILN_IN_BITCODE]] static Value value(A a, B b, C c, u64 uniform, bool flag, u32 lane) {
    return apply({a, b, c}, uniform, flag, lane).value;
  }

  // If the function gives none, it is whether the value is not zero.
  [[WAVEKILN_IN_BITCODE]] static bool flag(A a, B b, C c, u64 uniform, bool flag, u32 lane) {
    return apply({a, b, c}, uniform, flag, lane).flag;
  }

  [[gnu::always_inline]] static Flagged<Value> apply(std::array<u64, 3> operands, u64 uniform,
                                                     bool flag, u32 lane) {
    const auto argument = [&]<class T>(std::type_identity<T>, std::size_t index) -> T {
      if constexpr (std::same_as<T, Flag>) {
        return {flag};
      } else if constexpr (std::same_as<T, LaneId>) {
        return {lane};
      } else {
        return from_bits<T>(type_of<T>.bits != 0 ? operands[index] : uniform);
      }
    };
    const Result result = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Function(argument(std::type_identity<Parameters>(), Index)...);
    }(std::index_sequence_for<Parameters...>());

    if constexpr (std::same_as<Result, bool>) {
      return {result, result};
    } else if constexpr (gives_flag<Result>) {
      return {bits_of(result.value), result.flag};
    } else {
      return {bits_of(result), bits_of(result) != 0};
    }
  }
};

#undef WAVEKILN_IN_BITCODE

template <auto Function>
constexpr Fusion fusing(Fusion::Form form, u8 detail = 0,
                        const Fusion::UsualCase* usual = nullptr) {
  return {form, detail, &typeid(OneLane<Function>), usual};
}

template <auto... Functions>
bool is_one_of(const std::type_info& function) {
  return ((function == typeid(OneLane<Functions>)) || ...);
}

template <auto Guard, auto Function>
inline constexpr Fusion::UsualCase usual_case{&typeid(OneLane<Guard>), &typeid(OneLane<Function>)};

}  // namespace wavekiln::emu
