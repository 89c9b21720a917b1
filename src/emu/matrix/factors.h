// How the shortcut brings A and B out of their registers: as f32s, in the order of k.
#pragma once

#include "emu/matrix/unit.h"
#include "emu/semantics/exact_sums.h"

namespace wavekiln::emu {

// An exponent is kept in a byte. With this added it is from 64 to 127, and a zero's is 0, so a
// product with a zero in it comes out below all others.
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

class Factor {
 public:
  // It uses that many lanes from each place.
  Factor(const Fragment& fragment, std::span<const u16> places, unsigned lanes)
      : fragment_(fragment),
        format_(fragment.type.format.value_or(sem::format::f32)),
        strays_(format_),
        runs_per_k_(divide_up(lanes, strip_width)) {
    for (u8 k = 0; const u16 place : places) {
      const unsigned bit = place / row_lanes * fragment.stride_bits;
      for (unsigned first = 0; first < lanes; first += strip_width) {
        runs_.push_back({.row = static_cast<Row>(fragment.first + bit / 32),
                         .lane = static_cast<u8>(place % row_lanes + first),
                         .bits_above = static_cast<u8>(32 - fragment.type.bits - bit % 32),
                         .k = k,
                         .first = static_cast<u8>(first)});
      }
      ++k;
    }
  }

  [[nodiscard]] bool has_bytes() const { return fragment_.type.bits == 8; }

  [[nodiscard, gnu::always_inline]] const u32* dwords_at(const Wave& wave, unsigned k) const {
    const Run& run = runs_[std::size_t{k} * runs_per_k_];
    return &wave.rows[run.row][run.lane];
  }

  // Whether the wave's later runs of 16 lanes all hold what its first does.
  [[nodiscard, gnu::always_inline]] bool is_repeated(auto batch, const Wave& wave) const {
    alignas(64) Columns differences{};
    for (const Lanes& row : rows_in(wave)) {
      for (std::size_t first = strip_width; first < wave.lane_count(); first += strip_width) {
        for_each_lane<strip_width>(
            batch, [&](std::size_t lane) { differences[lane] |= row[lane] ^ row[first + lane]; });
      }
    }
    return !is_any_set(batch, differences);
  }

  [[nodiscard, gnu::always_inline]] bool is_ordinary(auto batch, const Wave& wave) const {
    const sem::ordinary::StrayFactors strays = strays_;
    alignas(64) Columns found{};
    for (const Lanes& row : rows_in(wave)) {
      for (std::size_t first = 0; first < wave.lane_count(); first += strip_width) {
        for_each_lane<strip_width>(
            batch, [&](std::size_t lane) { found[lane] |= strays.in(row[first + lane]); });
      }
    }
    return !is_any_set(batch, found);
  }

  [[gnu::always_inline]] void unpack_integers(auto batch, const Wave& wave,
                                              FactorsByDepth& to) const {
    const ElementType type = fragment_.type;
    const i32 kept = type.is_signed ? -1 : (1 << type.bits) - 1;
    unpack(batch, wave, to, [&](u32 bits) {
      return static_cast<f32>(from_bits<i32>(bits) >> (32 - type.bits) & kept);
    });
  }

  // Floats of 8 bits have to be finite.
  [[gnu::always_inline]] void unpack_floats(auto batch, const Wave& wave,
                                            FactorsByDepth& to) const {
    const sem::FloatFormat format = format_;
    const u32 kept = UINT32_MAX << (32 - fragment_.type.bits);
    if (has_bytes()) {
      unpack(batch, wave, to, [&](u32 bits) { return decode_finite_byte(format, bits >> 24); });
      return;
    }
    if (format == sem::format::f16) {
      unpack(batch, wave, to, [](u32 bits) -> f32 { return from_bits<f16>(bits >> 16); });
    } else {
      unpack(batch, wave, to, [&](u32 bits) { return from_bits<f32>(bits & kept); });
    }
    if (fragment_.flushes) flush_denormals(batch, to);
  }

  [[nodiscard, gnu::always_inline]] sem::FactorExtent extent_of(
      auto batch, const FactorsByDepth& unpacked) const {
    ExtentByColumn extents;
    for (const Run run : runs_) extents.include(batch, &unpacked[run.k].values[run.first]);
    return {extents.total(batch), format_.least_exponent()};
  }

  // Of ordinary numbers. A's go in bytes, and B's in all four of a dword.
  template <MatrixUnit::Matrix Which>
  [[gnu::always_inline]] void find_exponents(auto batch, FactorsByDepth& unpacked) const {
    const int least = format_.least_exponent() + 127;
    for (const Run run : runs_) {
      FactorsAtDepth& at = unpacked[run.k];
      for_each_lane<strip_width>(batch, [&](std::size_t column) {
        const f32 value = at.values[run.first + column];
        const u32 own = std::max(sem::biased_exponent(value), least) + exponent_bias - 127;
        const u32 exponent = value == 0 ? 0 : own;
        if constexpr (Which == MatrixUnit::a) {
          at.exponents[run.first + column] = exponent;
        } else {
          at.repeated_exponents[run.first + column] = exponent * 0x0101'0101;
        }
      });
    }
  }

 private:
  // The elements for one k, in 16 lanes.
  struct Run {
    Row row;
    u8 lane;
    u8 bits_above;
    u8 k;
    u8 first;  // Among the unpacked values.
  };

  [[nodiscard]] std::span<const Lanes> rows_in(const Wave& wave) const {
    return std::span(wave.rows).subspan(fragment_.first, fragment_.place().count);
  }

  // The function gets a dword whose top bits are the element's.
  [[gnu::always_inline]] void unpack(auto batch, const Wave& wave, FactorsByDepth& to,
                                     auto value_of) const {
    for (const Run run : runs_) {
      const u32* from = &wave.rows[run.row][run.lane];
      f32* values = &to[run.k].values[run.first];
      for_each_lane<strip_width>(
          batch, [&](std::size_t lane) { values[lane] = value_of(from[lane] << run.bits_above); });
    }
  }

  [[gnu::always_inline]] void flush_denormals(auto batch, FactorsByDepth& unpacked) const {
    const auto smallest = sem::power_of_two<f32>(format_.least_exponent());
    for (const Run run : runs_) {
      f32* values = &unpacked[run.k].values[run.first];
      for_each_lane<strip_width>(batch, [&](std::size_t lane) {
        values[lane] *= sem::magnitude(values[lane]) < smallest ? 0.0F : 1.0F;
      });
    }
  }

  Fragment fragment_;
  sem::FloatFormat format_;
  sem::ordinary::StrayFactors strays_;
  unsigned runs_per_k_;
  std::vector<Run> runs_;
};

}  // namespace wavekiln::emu
