#include "emu/jit/narrow_groups.h"

#include <immintrin.h>

#include <numeric>

namespace wavekiln::emu::jit {
namespace {

constexpr unsigned size = NarrowGroup::size;
static_assert(size * sizeof(u32) == sizeof(__m256i));

// For each way in which eight neighbouring lanes can be active.
struct Shuffle {
  std::array<u8, size> packing{};    // For each place, its lane.
  std::array<i8, size> unpacking{};  // For each lane its place, with the sign set if it is active.
};
constexpr auto shuffles = [] {
  std::array<Shuffle, 1 << size> all{};
  for (unsigned active = 0; active < all.size(); ++active) {
    for (u8 lane = 0, place = 0; lane < size; ++lane) {
      if (!has_lane(active, lane)) continue;
      all[active].packing[place] = lane;
      all[active].unpacking[lane] = static_cast<i8>(INT8_MIN + place++);
    }
  }
  return all;
}();

constexpr Lanes lane_numbers = [] {
  Lanes numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// Eight neighbouring lanes of the wave.
struct Eight {
  LaneMask rest;  // The active lanes from these on.
  unsigned first = 0;
  unsigned place = 0;  // Of its first active lane, once they are packed.

  [[nodiscard]] u8 active() const { return rest; }
  [[nodiscard, WAVEKILN_AVX2]] Eight next() const {
    return {rest >> size, first + size, place + std::popcount(active())};
  }
};

[[WAVEKILN_AVX2]] __m256i as_picks(const auto& bytes) {
  return _mm256_cvtepi8_epi32(_mm_loadu_si64(bytes.data()));
}
[[WAVEKILN_AVX2]] __m256 load_picked(const u32* from, __m256i picks) {
  return _mm256_permutevar8x32_ps(_mm256_loadu_ps(reinterpret_cast<const f32*>(from)), picks);
}

[[WAVEKILN_AVX2]] void pack(const Wave& wave, std::span<const Row> rows, u32* packed) {
  const unsigned length = wave.lane_count();
  for (Eight lanes{wave.exec()}; lanes.rest != 0; lanes = lanes.next()) {
    if (lanes.active() == 0) continue;
    const __m256i picks = as_picks(shuffles[lanes.active()].packing);
    auto* to = reinterpret_cast<f32*>(packed + lanes.place);
    for (const Row row : rows)
      _mm256_storeu_ps(std::exchange(to, to + length),
                       load_picked(&wave.rows[row][lanes.first], picks));
    _mm256_storeu_ps(to, load_picked(&lane_numbers[lanes.first], picks));
  }
}

[[WAVEKILN_AVX2]] void unpack(Wave& wave, std::span<const Row> rows, const u32* packed) {
  const unsigned length = wave.lane_count();
  for (Eight lanes{wave.exec()}; lanes.rest != 0; lanes = lanes.next()) {
    if (lanes.active() == 0) continue;
    const __m256i picks = as_picks(shuffles[lanes.active()].unpacking);
    const u32* from = packed + lanes.place;
    for (const Row row : rows) {
      auto* to = reinterpret_cast<f32*>(&wave.rows[row][lanes.first]);
      const __m256 fresh = load_picked(std::exchange(from, from + length), picks);
      _mm256_storeu_ps(to,
                       _mm256_blendv_ps(_mm256_loadu_ps(to), fresh, _mm256_castsi256_ps(picks)));
    }
  }
}

}  // namespace

[[WAVEKILN_AVX2]] u32 run_in_groups(Wave& wave, const Step& step, const RegionOutline& outline,
                                    Handler code) {
  alignas(64) std::array<u32, (most_packed_rows + 1) * row_lanes> rows_in;
  alignas(64) std::array<u32, most_packed_rows * row_lanes> rows_out;
  std::array<std::array<u32, slot::first_lanes>, row_lanes / size> slots_out;
  std::array<LaneMask, row_lanes / size> lanes;
  pack(wave, outline.rows_in, rows_in.data());

  std::size_t count = 0;
  for (LaneMask rest = wave.exec(); rest != 0; rest ^= lanes[count++]) {
    lanes[count] = _pdep_u64(first_lanes(size), rest);
    wave.narrow_group = {.lanes = lanes[count],
                         .rows_in = &rows_in[count * size],
                         .rows_out = &rows_out[count * size],
                         .slots_out = slots_out[count].data()};
    code(wave, &step);
    if (wave.narrow_group.exit == NarrowGroup::gave_up) return NarrowGroup::gave_up;
  }

  unpack(wave, outline.rows_out, rows_out.data());
  // The first group's slots are right, but for the other groups' bits of masks.
  for (std::size_t index = 0; const u16 slot : outline.slots_out) {
    u32 value = slots_out[0][index];
    for (std::size_t group = 1; group < count; ++group) {
      const u32 own = lanes[group] >> (wave.is_wave32 ? 0 : slot % 2 * 32);
      value = (value & ~own) | (slots_out[group][index] & own);
    }
    wave.slots[slot] = value;
    ++index;
  }
  return wave.narrow_group.exit;
}

}  // namespace wavekiln::emu::jit
