// The data formats of formatted buffer accesses, and their conversions.
#pragma once

#include <array>
#include <numeric>
#include <optional>

#include "emu/semantics/bitwise.h"
#include "emu/semantics/conversion.h"
#include "emu/semantics/float_format.h"
#include "formats/target/processor.h"

namespace wavekiln::emu::sem {

// Numbered as GCN's NFMT.
enum class NumberFormat : u8 { unorm, snorm, uscaled, sscaled, uint, sint, floating = 7 };

struct BufferFormat {
  std::array<u8, 4> widths;  // Of the channels, from the lowest bits up. Zero if there is none.
  NumberFormat number;

  bool operator==(const BufferFormat&) const = default;

  [[nodiscard]] unsigned bytes() const {
    return std::accumulate(widths.begin(), widths.end(), 0U) / 8;
  }
  [[nodiscard]] bool is_integer() const {
    return number == NumberFormat::uint || number == NumberFormat::sint;
  }
  [[nodiscard]] bool is_signed() const { return static_cast<u8>(number) % 2 != 0; }
  [[nodiscard]] bool is_normalised() const { return number <= NumberFormat::snorm; }

  [[nodiscard]] f64 most(unsigned bits) const {
    return static_cast<f64>((i64{1} << (bits - (is_signed() ? 1 : 0))) - 1);
  }

  // Those of 10 and 11 bits have no sign.
  static FloatFormat float_format(unsigned bits) {
    if (bits == 32) return format::f32;
    return bits == 16 ? format::f16 : FloatFormat{5, static_cast<u8>(bits - 5)};
  }

  [[nodiscard]] f64 read(u32 code, unsigned bits) const {
    if (number == NumberFormat::floating) return decode(float_format(bits), code);
    const f64 value = is_signed() ? keep_low(from_bits<i32>(code), bits) : static_cast<f64>(code);
    return is_normalised() ? std::max(value / most(bits), -1.0) : value;
  }

  [[nodiscard]] u32 write(f64 value, unsigned bits) const {
    if (number == NumberFormat::floating)
      return encode(float_format(bits), bits < 16 && value <= 0 ? 0 : value);
    const f64 least = is_signed() ? -most(bits) - (is_normalised() ? 0 : 1) : 0;
    const f64 whole = is_normalised() ? round_to_even(value * most(bits)) : truncate(value);
    return is_nan(value) ? 0
                         : static_cast<u32>(static_cast<i64>(std::clamp(whole, least, most(bits))));
  }
};

// GCN gives a layout and a number format. RDNA counts through the pairs that it has.
inline std::optional<BufferFormat> buffer_format(u32 code, Family family) {
  struct Layout {
    std::array<u8, 4> widths;
    u8 numbers;  // A bit for each NumberFormat.
    u8 numbers_from_rdna3 = numbers;
  };
  constexpr Layout layouts[] = {{{8}, 0x3f},
                                {{16}, 0xbf},
                                {{8, 8}, 0x3f},
                                {{32}, 0xb0},
                                {{16, 16}, 0xbf},
                                {{11, 11, 10}, 0xbf, 0x80},
                                {{10, 11, 11}, 0xbf, 0x80},
                                {{2, 10, 10, 10}, 0x3f, 0x33},
                                {{10, 10, 10, 2}, 0x3f},
                                {{8, 8, 8, 8}, 0x3f},
                                {{32, 32}, 0xb0},
                                {{16, 16, 16, 16}, 0xbf},
                                {{32, 32, 32}, 0xb0},
                                {{32, 32, 32, 32}, 0xb0}};
  u32 counted = 0;
  for (u32 layout = 0; layout < std::size(layouts); ++layout) {
    const auto& [widths, numbers, later_numbers] = layouts[layout];
    for (u32 number = 0; number < 8; ++number) {
      if (!is_bit_set<u32>(family >= Family::rdna3 ? later_numbers : numbers, number)) continue;
      if (code == (family >= Family::rdna1 ? ++counted : (layout + 1) | number << 4))
        return BufferFormat{widths, static_cast<NumberFormat>(number)};
    }
  }
  return std::nullopt;
}

}  // namespace wavekiln::emu::sem
