// The ways in which traces and the debugger read the bits of a register.
#pragma once

#include <span>
#include <string>

#include "emu/semantics/types.h"

namespace wavekiln::observe {

struct NumberType {
  enum class Kind : emu::u8 { signed_integer, unsigned_integer, floating };

  std::string_view name;  // "f32".
  unsigned size;
  Kind kind;

  [[nodiscard]] bool is_float() const { return kind == Kind::floating; }
  // These ignore the bits above its size.
  [[nodiscard]] emu::i64 to_integer(emu::u64 bits) const;
  [[nodiscard]] double to_double(emu::u64 bits) const;
  // In decimal, with as few digits as tell it from its neighbours.
  [[nodiscard]] std::string to_string(emu::u64 bits) const;
  // Of the nearest number of a float type.
  [[nodiscard]] emu::u64 bits_of(double value) const;
};

std::span<const NumberType> number_types();
// These two give null if there is none.
const NumberType* find_number_type(std::string_view name);
const NumberType* find_number_type(NumberType::Kind kind, emu::u64 size);

}  // namespace wavekiln::observe
