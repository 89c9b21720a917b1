// Moves a wave's active lanes to lie side by side, and back. They go a *bundle* at a time, which is
// as many as one of the host's vectors holds.
#pragma once

#include <immintrin.h>

#include <numeric>

#include "emu/interpreter/handler.h"

namespace wavekiln::emu::jit {

template <unsigned Width>
struct alignas(Width * sizeof(u32)) PackedRow : std::array<u32, Width> {};

enum class Direction : u8 { into_bundle, from_bundle };

// Which dwords go where, between a bundle and the wave's `Width` lanes from `first` on. Vectors are
// passed by reference, because the callers' templates are not compiled for one kind of host.
template <unsigned Width>
class Picks;

template <>
class Picks<8> {
 public:
  using Vector = __m256;

  Picks() = default;
  [[WAVEKILN_AVX2]] Picks(Direction direction, LaneMask bundle, unsigned first) {
    constexpr u64 counting = 0x8786'8584'8382'8180;
    const u64 own = _pdep_u64(bundle >> first, 0x0101'0101'0101'0101) * 0xff;
    const unsigned place = std::popcount(_bzhi_u64(bundle, first)) % 8;
    const u64 bytes = direction == Direction::into_bundle ? _pext_u64(counting, own) << 8 * place
                                                          : _pdep_u64(counting >> 8 * place, own);
    sources_ = _mm256_cvtepi8_epi32(_mm_loadu_si64(&bytes));
  }

  // It leaves the other dwords undefined.
  [[WAVEKILN_AVX2]] void start(const u32* from, Vector& to) const {
    to = _mm256_permutevar8x32_ps(*reinterpret_cast<const Vector*>(from), sources_);
  }
  [[WAVEKILN_AVX2]] void merge(const u32* from, Vector& to) const {
    Vector picked;
    start(from, picked);
    to = _mm256_blendv_ps(to, picked, _mm256_castsi256_ps(sources_));
  }

 private:
  __m256i sources_;  // The sign is set in each dword that is to change.
};

template <>
class Picks<16> {
 public:
  using Vector = __m512;

  Picks() = default;
  [[WAVEKILN_AVX512]] Picks(Direction direction, LaneMask bundle, unsigned first) {
    constexpr u64 counting = 0xfedc'ba98'7654'3210;
    const u64 own = _pdep_u64(bundle >> first, 0x1111'1111'1111'1111) * 0xf;
    const unsigned place = std::popcount(_bzhi_u64(bundle, first)) % 16;
    const bool packs = direction == Direction::into_bundle;
    const u64 nibbles =
        packs ? _pext_u64(counting, own) << 4 * place : _pdep_u64(counting >> 4 * place, own);
    // A permutation reads only the low four bits of each source.
    const __m128i even = _mm_loadu_si64(&nibbles);
    sources_ = _mm512_cvtepu8_epi32(_mm_unpacklo_epi8(even, _mm_srli_epi64(even, 4)));
    changed_ = packs ? _pext_u64(first_lanes(16) << first, bundle) : bundle >> first;
  }

  [[WAVEKILN_AVX512]] void start(const u32* from, Vector& to) const {
    to = _mm512_permutexvar_ps(sources_, *reinterpret_cast<const Vector*>(from));
  }
  [[WAVEKILN_AVX512]] void merge(const u32* from, Vector& to) const {
    to = _mm512_mask_permutexvar_ps(to, changed_, sources_, *reinterpret_cast<const Vector*>(from));
  }

 private:
  __m512i sources_;
  __mmask16 changed_;
};

// For a bundle whose lanes are within so many of the host's vectors, from the lane `first` on.
template <unsigned Width, unsigned Vectors>
class Packer {
 public:
  [[gnu::always_inline]] Packer(LaneMask bundle, unsigned first)
      : first_(std::min(first, row_lanes - Vectors * Width)) {
    for (unsigned vector = 0; vector < Vectors; ++vector)
      picks_[vector] = {Direction::into_bundle, bundle, first_ + vector * Width};
  }

  [[gnu::always_inline]] void pack(const Wave& wave, std::span<const Row> rows,
                                   PackedRow<Width>* to) const {
#pragma unroll 2
    for (const Row row : rows) pack(wave.rows[row], *to++);
    pack(lane_numbers, *to);
  }

 private:
  using Vector = Picks<Width>::Vector;

  static constexpr Lanes lane_numbers = [] {
    Lanes numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();

  [[gnu::always_inline]] void pack(const Lanes& row, PackedRow<Width>& to) const {
    const u32* from = &row[first_];
    Vector lanes;
    picks_[0].start(from, lanes);
    for (std::size_t vector = 1; vector < Vectors; ++vector)
      picks_[vector].merge(from + vector * Width, lanes);
    reinterpret_cast<Vector&>(to) = lanes;
  }

  unsigned first_;
  std::array<Picks<Width>, Vectors> picks_;
};

// After those rows comes one with the lanes' numbers.
template <unsigned Width>
[[gnu::always_inline]] inline void pack(const Wave& wave, LaneMask bundle,
                                        std::span<const Row> rows, PackedRow<Width>* packed) {
  const unsigned first = first_lane(bundle) / Width * Width;
  const unsigned span = std::bit_width(bundle >> first);
  if (span <= 16) return Packer<Width, 16 / Width>(bundle, first).pack(wave, rows, packed);
  if (span <= 32)
    return Packer<Width, 32 / Width>(bundle, wave.is_wave32 ? 0 : first).pack(wave, rows, packed);
  Packer<Width, row_lanes / Width>(bundle, first).pack(wave, rows, packed);
}

template <unsigned Width>
[[gnu::always_inline]] inline void unpack(Wave& wave, LaneMask bundle, std::span<const Row> rows,
                                          const PackedRow<Width>* packed) {
  using Vector = Picks<Width>::Vector;
  for (LaneMask rest = bundle; rest != 0;) {
    const unsigned first = first_lane(rest) / Width * Width;
    rest &= ~(first_lanes(Width) << first);
    const Picks<Width> picks(Direction::from_bundle, bundle, first);
    const PackedRow<Width>* from = packed;
#pragma unroll 4
    for (const Row row : rows)
      picks.merge((from++)->data(), reinterpret_cast<Vector&>(wave.rows[row][first]));
  }
}

}  // namespace wavekiln::emu::jit
