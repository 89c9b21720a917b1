#include "observe/number_type.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text.h"

namespace wavekiln::observe {
namespace {

using namespace emu;
using enum NumberType::Kind;

constexpr std::array<NumberType, 12> types{{{"i8", 1, signed_integer},
                                            {"i16", 2, signed_integer},
                                            {"i32", 4, signed_integer},
                                            {"i64", 8, signed_integer},
                                            {"u8", 1, unsigned_integer},
                                            {"u16", 2, unsigned_integer},
                                            {"u32", 4, unsigned_integer},
                                            {"u64", 8, unsigned_integer},
                                            {"f16", 2, floating},
                                            {"bf16", 2, floating},
                                            {"f32", 4, floating},
                                            {"f64", 8, floating}}};

std::string spell(auto... arguments) {
  std::array<char, 32> text{};
  return {text.begin(), std::to_chars(text.begin(), text.end(), arguments...).ptr};
}

}  // namespace

i64 NumberType::to_integer(u64 bits) const {
  const unsigned unused = 64 - 8 * size;
  if (kind == signed_integer) return static_cast<i64>(bits << unused) >> unused;
  return static_cast<i64>(bits << unused >> unused);
}

double NumberType::to_double(u64 bits) const {
  if (kind == signed_integer) return static_cast<double>(to_integer(bits));
  if (kind == unsigned_integer) return static_cast<double>(static_cast<u64>(to_integer(bits)));
  if (size == 8) return std::bit_cast<double>(bits);
  if (name == "f16") return static_cast<double>(std::bit_cast<_Float16>(static_cast<u16>(bits)));
  return std::bit_cast<float>(static_cast<u32>(size == 2 ? bits << 16 : bits));
}

u64 NumberType::bits_of(double value) const {
  if (size == 8) return std::bit_cast<u64>(value);
  if (name == "f16") return std::bit_cast<u16>(static_cast<_Float16>(value));
  const u32 single = std::bit_cast<u32>(static_cast<float>(value));
  return size == 2 ? (single + 0x7fff + (single >> 16 & 1)) >> 16 : single;
}

std::string NumberType::to_string(u64 bits) const {
  if (kind == signed_integer) return cat(to_integer(bits));
  if (kind == unsigned_integer) return cat(static_cast<u64>(to_integer(bits)));
  const double value = to_double(bits);
  if (size == 8) return spell(value);
  const bool is_fraction = std::isfinite(value) && value != std::trunc(value);
  for (int digits = 1; size == 2 && is_fraction && digits <= 5; ++digits) {
    std::string text = spell(value, std::chars_format::general, digits);
    if (bits_of(parse_number<double>(text).value_or(0)) == static_cast<u16>(bits)) return text;
  }
  return spell(static_cast<float>(value));
}

std::span<const NumberType> number_types() { return types; }

const NumberType* find_number_type(std::string_view name) {
  const auto* found = std::ranges::find(types, name, &NumberType::name);
  return found != types.end() ? found : nullptr;
}

const NumberType* find_number_type(NumberType::Kind kind, u64 size) {
  const auto* found = std::ranges::find_if(
      types, [&](const NumberType& type) { return type.kind == kind && type.size == size; });
  return found != types.end() ? found : nullptr;
}

}  // namespace wavekiln::observe
