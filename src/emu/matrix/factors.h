// How the shortcut brings A and B out of their registers: as f32s, in the order of k. What it finds
// out about one is kept for as long as the registers' contents stay the same.
#pragma once

#include "emu/matrix/unit.h"
#include "emu/semantics/exact_sums.h"

namespace wavekiln::emu {

// For CDNA 3, an exponent is kept in a byte. With this added it is from 64 to 127, and a zero's is
// 0, so a product with a zero in it comes out below all others.
inline constexpr int exponent_bias = 64 - sem::ordinary::least_factor_exponent;
static_assert(sem::ordinary::greatest_factor_exponent + exponent_bias < 128);

// Something is found out for each column, and the columns are gathered only once, at the end.
using Columns = std::array<u32, strip_width>;

[[gnu::always_inline]] inline bool is_any_set(auto batch, const Columns& columns) {
  u32 any = 0;
  for_each_lane<strip_width>(batch, [&](std::size_t column) { any |= columns[column]; });
  return any != 0;
}

class ExtentByColumn {
 public:
  [[gnu::always_inline]] ExtentByColumn() { below_grains_.fill(sem::Extent().below_grain); }

  [[gnu::always_inline]] void include(auto batch, const auto* strip) {
    for_each_lane<strip_width>(batch, [&](std::size_t column) {
      sem::Extent extent{largest_[column], below_grains_[column]};
      extent.include(sem::Extent::of(bits_of(strip[column])));
      largest_[column] = extent.largest;
      below_grains_[column] = extent.below_grain;
    });
  }

  [[nodiscard, gnu::always_inline]] sem::Extent total(auto batch) const {
    sem::Extent all;
    for_each_lane<strip_width>(
        batch, [&](std::size_t column) { all.include({largest_[column], below_grains_[column]}); });
    return all;
  }

 private:
  alignas(64) Columns largest_{};
  alignas(64) Columns below_grains_;
};

// Of a row's or a column's element for k = 0.
inline u16 unpacked_place(unsigned lane, unsigned depth) {
  return lane / strip_width * strip_width * depth + lane % strip_width;
}

class Factor {
 public:
  // It uses that many lanes from each place. The elements of a dword are for neighbouring k.
  Factor(const Fragment& fragment, std::span<const u16> places, unsigned lanes, Family family)
      : matrix_(fragment.matrix),
        reading_{.family = family,
                 .format = fragment.type.format.value_or(sem::format::f32),
                 .bits = fragment.type.bits,
                 .is_signed = fragment.type.is_signed,
                 .flushes = fragment.flushes,
                 .element_count = static_cast<u16>(places.size() * align_up(lanes, strip_width))},
        strays_(reading_.format),
        slot_(fragment.first / fragment.place().count % MatrixUnit::kept_factors) {
    for (unsigned first = 0; first < lanes; first += strip_width) {
      for (unsigned k = 0; k < places.size(); k += 32 / fragment.type.bits) {
        const unsigned row = fragment.first + places[k] / row_lanes * fragment.stride_bits / 32;
        runs_.push_back(row * row_lanes + places[k] % row_lanes + first);
      }
    }
  }

  [[nodiscard]] bool has_bytes() const { return reading_.bits == 8; }

  // For a factor with one element in each dword.
  [[nodiscard, gnu::always_inline]] const u32* dwords_at(const Wave& wave, unsigned k) const {
    return dwords_of(wave, runs_[k]);
  }

  // Whether the wave's later runs of 16 lanes all hold what its first does.
  [[nodiscard, gnu::always_inline]] bool is_repeated(auto batch, const Wave& wave) const {
    alignas(64) Columns differences{};
    for (std::size_t first = strip_width; first < wave.lane_count(); first += strip_width) {
      for (const u32 run : runs_) {
        const u32* dwords = dwords_of(wave, run);
        for_each_lane<strip_width>(batch, [&](std::size_t lane) {
          differences[lane] |= dwords[lane] ^ dwords[first + lane];
        });
      }
    }
    return !is_any_set(batch, differences);
  }

  [[gnu::always_inline]] FactorsByDepth& unpack_integers(auto batch, const Wave& wave) const {
    FactorsByDepth& to = kept_in(wave);
    if (holds(batch, wave, to)) return to;
    const FactorsByDepth::Reading type = reading_;
    const i32 kept = type.is_signed ? -1 : (1 << type.bits) - 1;
    const auto value_of = [&](u32 bits) {
      return static_cast<f32>(from_bits<i32>(bits) >> (32 - type.bits) & kept);
    };
    has_bytes() ? unpack<8>(batch, wave, to, value_of) : unpack<4>(batch, wave, to, value_of);
    return to;
  }

  // Floats of 8 bits come out right only if they are ordinary.
  [[gnu::always_inline]] FactorsByDepth& unpack_floats(auto batch, const Wave& wave) const {
    FactorsByDepth& to = kept_in(wave);
    if (holds(batch, wave, to)) return to;
    const sem::FloatFormat format = reading_.format;
    if (has_bytes()) {
      unpack<8>(batch, wave, to, [&](u32 bits) { return decode_finite_byte(format, bits >> 24); });
    } else if (format == sem::format::f16) {
      unpack<16>(batch, wave, to, [](u32 bits) -> f32 { return from_bits<f16>(bits >> 16); });
    } else if (format == sem::format::bf16) {
      unpack<16>(batch, wave, to, [](u32 bits) { return sem::from_bf16(bits >> 16); });
    } else {
      unpack<32>(batch, wave, to, [](u32 bits) { return from_bits<f32>(bits); });
    }
    if (reading_.flushes) flush_denormals(batch, to);
    to.is_ordinary = is_ordinary(batch, wave);
    return to;
  }

  [[nodiscard, gnu::always_inline]] sem::FactorExtent extent_of(auto batch,
                                                                FactorsByDepth& unpacked) const {
    if (!std::exchange(unpacked.has_extent, true)) {
      ExtentByColumn extents;
      for (std::size_t first = 0, end = reading_.element_count; first < end; first += strip_width)
        extents.include(batch, &unpacked.values[first]);
      unpacked.extent = extents.total(batch);
    }
    return {unpacked.extent, reading_.format.least_exponent()};
  }

  // The rest are for ordinary numbers.

  // A's exponents go in bytes, and B's in all four of a dword.
  template <MatrixUnit::Matrix Which>
  [[gnu::always_inline]] void find_exponents(auto batch, FactorsByDepth& unpacked) const {
    if (std::exchange(unpacked.has_exponents, true)) return;
    const int least = reading_.format.least_exponent() + 127;
    for_each_element(batch, [&](std::size_t at) {
      const f32 value = unpacked.values[at];
      const u32 own = std::max(sem::biased_exponent(value), least) + exponent_bias - 127;
      const u32 exponent = value == 0 ? 0 : own;
      if constexpr (Which == MatrixUnit::a) {
        unpacked.exponent_bytes[at] = exponent;
      } else {
        unpacked.exponents[at] = exponent * 0x0101'0101;
      }
    });
  }

  template <class Model>
  [[gnu::always_inline]] void split(auto batch, FactorsByDepth& unpacked, int bias) const {
    if (std::exchange(unpacked.has_exponents, true)) return;
    const int least = reading_.format.least_exponent();
    for_each_element(batch, [&](std::size_t at) {
      const f32 value = unpacked.values[at];
      const auto [mantissa, exponent] =
          Model::template split<12>(value, sem::ordinary::stored_power(value, least), bias);
      unpacked.mantissas[at] = mantissa;
      unpacked.exponents[at] = exponent;
    });
  }

 private:
  static const u32* dwords_of(const Wave& wave, u32 run) {
    return reinterpret_cast<const u32*>(wave.rows.data()) + run;
  }

  [[nodiscard]] FactorsByDepth& kept_in(const Wave& wave) const {
    return wave.shared.matrix_unit->factors[matrix_][slot_];
  }

  [[nodiscard, gnu::always_inline]] bool holds(auto batch, const Wave& wave,
                                               const FactorsByDepth& unpacked) const {
    if (unpacked.reading != reading_) return false;
    alignas(64) Columns differences{};
    const u32* kept = unpacked.dwords.data();
    for (const u32 run : runs_) {
      const u32* dwords = dwords_of(wave, run);
      for_each_lane<strip_width>(
          batch, [&](std::size_t lane) { differences[lane] |= dwords[lane] ^ kept[lane]; });
      kept += strip_width;
    }
    return !is_any_set(batch, differences);
  }

  [[nodiscard, gnu::always_inline]] bool is_ordinary(auto batch, const Wave& wave) const {
    const sem::ordinary::StrayFactors strays = strays_;
    alignas(64) Columns found{};
    for (const u32 run : runs_) {
      const u32* dwords = dwords_of(wave, run);
      for_each_lane<strip_width>(batch,
                                 [&](std::size_t lane) { found[lane] |= strays.in(dwords[lane]); });
    }
    return !is_any_set(batch, found);
  }

  [[gnu::always_inline]] void flush_denormals(auto batch, FactorsByDepth& unpacked) const {
    const auto smallest = sem::power_of_two<f32>(reading_.format.least_exponent());
    for_each_element(batch, [&](std::size_t at) {
      unpacked.values[at] *= sem::magnitude(unpacked.values[at]) < smallest ? 0.0F : 1.0F;
    });
  }

  [[gnu::always_inline]] void for_each_element(auto batch, auto function) const {
    for (std::size_t first = 0, end = reading_.element_count; first < end; first += strip_width)
      for_each_lane<strip_width>(
          batch, [&](std::size_t lane) { [[clang::always_inline]] function(first + lane); });
  }

  // The function gets a dword whose top bits are the element's.
  template <unsigned Bits>
  [[gnu::always_inline]] void unpack(auto batch, const Wave& wave, FactorsByDepth& to,
                                     auto value_of) const {
    to.reading = reading_;
    to.has_extent = to.has_exponents = false;
    u32* kept = to.dwords.data();
    f32* values = to.values.data();
    for (const u32 run : runs_) {
      const u32* dwords = dwords_of(wave, run);
      for_each_lane<strip_width>(batch, [&](std::size_t lane) {
        const u32 dword = kept[lane] = dwords[lane];
        sem::repeat<32 / Bits>([&](std::size_t element) {
          values[element * strip_width + lane] = value_of(dword << (32 - Bits * (element + 1)));
        });
      });
      kept += strip_width;
      values += 32 / Bits * strip_width;
    }
  }

  MatrixUnit::Matrix matrix_;
  FactorsByDepth::Reading reading_;
  sem::ordinary::StrayFactors strays_;
  unsigned slot_;
  std::vector<u32> runs_;  // Where each 16 dwords are, among all the wave's rows.
};

}  // namespace wavekiln::emu
