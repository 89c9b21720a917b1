#include "cli/array.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "emu/semantics/float_format.h"
#include "support/file.h"
#include "support/text.h"

namespace wavekiln::cli {
namespace {

template <class T>
std::optional<T> parse_value(std::string_view text) {
  if constexpr (std::same_as<T, _Float16>) {
    const auto wide = parse_number<double>(text);
    if (!wide || std::isinf(static_cast<float>(static_cast<T>(*wide))) != std::isinf(*wide))
      return std::nullopt;
    return static_cast<T>(*wide);
  } else if constexpr (std::integral<T>) {
    if (!text.starts_with("0x")) return parse_number<T>(text);
    const auto bits = parse_number<std::make_unsigned_t<T>>(text.substr(2), 16);
    return bits ? std::optional(static_cast<T>(*bits)) : std::nullopt;
  } else {
    return parse_number<T>(text);
  }
}

std::string shortest_text(auto value) {
  std::array<char, 32> text{};
  return {text.begin(), std::to_chars(text.begin(), text.end(), value).ptr};
}

template <class T>
constexpr ElementType describe(std::string_view name, std::string_view numpy_name) {
  // Integers go through a wider one so that counting up wraps around.
  using Via = std::conditional_t<std::integral<T>, __int128, T>;
  using Printed = std::conditional_t<std::same_as<T, _Float16>, float, T>;
  return {
      name,
      numpy_name,
      sizeof(T),
      std::integral<T>            ? 0
      : std::same_as<T, _Float16> ? 11
                                  : std::numeric_limits<T>::digits,
      [](const std::byte* from) { return static_cast<long double>(load<T>(from)); },
      [](std::byte* to, long double value) { store(to, static_cast<T>(static_cast<Via>(value))); },
      [](std::string_view text, std::byte* to) {
        const std::optional<T> value = parse_value<T>(text);
        if (value) store(to, *value);
        return value.has_value();
      },
      [](const std::byte* from) { return shortest_text(Printed{load<T>(from)}); }};
}

// For the floats that the host has no type for.
template <class Bits, emu::sem::FloatFormat Format>
constexpr ElementType describe_narrow(std::string_view name) {
  using emu::sem::decode;
  using emu::sem::encode;
  return {name,
          sizeof(Bits) == 1 ? "u1" : "u2",
          sizeof(Bits),
          Format.fraction_bits + 1,
          [](const std::byte* from) -> long double { return decode(Format, load<Bits>(from)); },
          [](std::byte* to, long double value) {
            store<Bits>(to, encode(Format, static_cast<double>(value)));
          },
          [](std::string_view text, std::byte* to) {
            const std::optional<double> value = parse_number<double>(text);
            if (!value) return false;
            store<Bits>(to, encode(Format, *value));
            const double kept = decode(Format, load<Bits>(to));
            return std::isnan(kept) == std::isnan(*value) && std::isinf(kept) == std::isinf(*value);
          },
          [](const std::byte* from) {
            const auto value = static_cast<float>(decode(Format, load<Bits>(from)));
            return std::isnan(value) ? "nan" : shortest_text(value);
          }};
}

constexpr std::array known_types{
    describe<std::int8_t>("i8", "i1"),
    describe<std::uint8_t>("u8", "u1"),
    describe<std::int16_t>("i16", "i2"),
    describe<std::uint16_t>("u16", "u2"),
    describe<std::int32_t>("i32", "i4"),
    describe<std::uint32_t>("u32", "u4"),
    describe<std::int64_t>("i64", "i8"),
    describe<std::uint64_t>("u64", "u8"),
    describe<_Float16>("f16", "f2"),
    describe<float>("f32", "f4"),
    describe<double>("f64", "f8"),
    describe_narrow<std::uint16_t, emu::sem::format::bf16>("bf16"),
    describe_narrow<std::uint8_t, emu::sem::format::fp8>("fp8"),
    describe_narrow<std::uint8_t, emu::sem::format::bf8>("bf8"),
    describe_narrow<std::uint8_t, emu::sem::format::fp8_fnuz>("fp8_fnuz"),
    describe_narrow<std::uint8_t, emu::sem::format::bf8_fnuz>("bf8_fnuz"),
};

}  // namespace

std::span<const ElementType> element_types() { return known_types; }

const ElementType* find_element_type(std::string_view name) {
  const auto* found = std::ranges::find(known_types, name, &ElementType::name);
  return found != known_types.end() ? found : nullptr;
}

std::string Array::to_string() const {
  std::string text = "[";
  for (std::size_t index = 0; index < count(); ++index)
    text += (index > 0 ? ", " : "") + type->format(at(index));
  return text + ']';
}

std::optional<std::uint64_t> size_in_bytes(const ElementType& type,
                                           std::span<const std::uint64_t> shape) {
  std::uint64_t size = type.size;
  for (const std::uint64_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size) || size > max_input_bytes) return std::nullopt;
  }
  return size;
}

bool is_close(long double got, long double expected, double tolerance) {
  if (got == expected || (std::isnan(got) && std::isnan(expected))) return true;
  return std::isfinite(expected) &&
         std::abs(got - expected) <= tolerance * std::max(1.0L, std::abs(expected));
}

std::optional<std::size_t> first_difference(const Array& got, const Array& expected,
                                            double tolerance) {
  for (std::size_t index = 0; index < got.count(); ++index) {
    if (!is_close(got.type->get(got.at(index)), expected.type->get(expected.at(index)), tolerance))
      return index;
  }
  return std::nullopt;
}

}  // namespace wavekiln::cli
