// A semantic function's parameter and result types, as data that translation can read.
#pragma once

#include <array>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

struct ValueType {
  u8 bits = 0;  // 0 for no value.
  bool is_float = false;
  bool is_signed = false;

  [[nodiscard]] constexpr unsigned dwords() const { return bits == 64 ? 2 : 1; }
  [[nodiscard]] constexpr bool is_f32() const { return is_float && bits == 32; }
};

template <class T>
inline constexpr ValueType type_of{};

template <class T>
  requires(Float<T> || (std::integral<T> && !std::same_as<T, bool>))
inline constexpr ValueType type_of<T>{width<T>, Float<T>, std::is_signed_v<T>};

template <class T>
inline constexpr ValueType type_of<Flagged<T>> = type_of<T>;

template <class T>
inline constexpr bool gives_flag = std::same_as<T, bool>;

template <class T>
inline constexpr bool gives_flag<Flagged<T>> = true;

// Parameters that are operands come before those that are a Flag, a LaneId or a Uniform.
struct Signature {
  ValueType result;
  std::array<ValueType, 4> parameters;
  u8 operand_count = 0;
  bool takes_flag = false;
  bool gives_flag = false;
};

template <class Result, class... Parameters>
constexpr Signature signature_of(Result (* /*function*/)(Parameters...)) {
  return {.result = type_of<Result>,
          .parameters = {type_of<Parameters>...},
          .operand_count = ((type_of<Parameters>.bits != 0 ? 1 : 0) + ... + 0),
          .takes_flag = (std::same_as<Parameters, Flag> || ...),
          .gives_flag = gives_flag<Result>};
}

}  // namespace wavekiln::emu
