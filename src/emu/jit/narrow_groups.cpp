#include "emu/jit/narrow_groups.h"

#include <immintrin.h>

#include <numeric>

namespace wavekiln::emu::jit {
namespace {

using PackedRow = NarrowGroup::Row;
constexpr unsigned size = NarrowGroup::size;
static_assert(sizeof(PackedRow) == sizeof(__m256));

constexpr Lanes lane_numbers = [] {
  Lanes numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// Eight neighbouring lanes of the wave, of which some are in a group.
class Eight {
 public:
  [[WAVEKILN_AVX2]] Eight(LaneMask group, unsigned first)
      : bytes_(_pdep_u64(group >> first, 0x0101'0101'0101'0101) * 0xff),
        place_(std::popcount(_bzhi_u64(group, first)) % size) {}

  // For each dword that is to change, these have the sign set and the number of its source.
  [[nodiscard, WAVEKILN_AVX2]] __m256i picks_into_group() const {
    return widened(_pext_u64(counting, bytes_) << 8 * place_);
  }
  [[nodiscard, WAVEKILN_AVX2]] __m256i picks_from_group() const {
    return widened(_pdep_u64(counting >> 8 * place_, bytes_));
  }

 private:
  static constexpr u64 counting = 0x8786'8584'8382'8180;

  [[WAVEKILN_AVX2]] static __m256i widened(u64 bytes) {
    return _mm256_cvtepi8_epi32(_mm_loadu_si64(&bytes));
  }

  u64 bytes_;       // All set for each lane that is in the group.
  unsigned place_;  // Of the first of those, in the group.
};

[[WAVEKILN_AVX2]] __m256 picked(const u32* from, __m256i picks) {
  return _mm256_permutevar8x32_ps(*reinterpret_cast<const __m256*>(from), picks);
}

[[WAVEKILN_AVX2]] __m256 with_picked(__m256 lanes, const u32* from, __m256i picks) {
  return _mm256_blendv_ps(lanes, picked(from, picks), _mm256_castsi256_ps(picks));
}

__m256& vector_at(u32* lanes) { return *reinterpret_cast<__m256*>(lanes); }

// For a group whose lanes are among so many eights, from the lane `first` on.
template <unsigned Eights>
class Packer {
 public:
  [[WAVEKILN_AVX2]] Packer(LaneMask group, unsigned first)
      : first_(std::min(first, row_lanes - Eights * size)) {
    for (unsigned eight = 0; eight < Eights; ++eight)
      picks_[eight] = Eight(group, first_ + eight * size).picks_into_group();
  }

  [[WAVEKILN_AVX2]] void pack(const Wave& wave, std::span<const Row> rows, PackedRow* to) const {
#pragma unroll 2
    for (const Row row : rows) pack(wave.rows[row], *to++);
    pack(lane_numbers, *to);
  }

 private:
  [[WAVEKILN_AVX2]] void pack(const Lanes& row, PackedRow& to) const {
    const u32* from = &row[first_];
    __m256 lanes = picked(from, picks_[0]);
    for (std::size_t eight = 1; eight < Eights; ++eight)
      lanes = with_picked(lanes, from + eight * size, picks_[eight]);
    vector_at(to.data()) = lanes;
  }

  std::size_t first_;
  __m256i picks_[Eights];
};

[[WAVEKILN_AVX2]] void pack(const Wave& wave, LaneMask group, std::span<const Row> rows,
                            PackedRow* packed) {
  const unsigned first = first_lane(group) / size * size;
  const unsigned span = std::bit_width(group >> first);
  if (span <= 2 * size) return Packer<2>(group, first).pack(wave, rows, packed);
  if (span <= 4 * size)
    return Packer<4>(group, wave.is_wave32 ? 0 : first).pack(wave, rows, packed);
  Packer<row_lanes / size>(group, first).pack(wave, rows, packed);
}

[[WAVEKILN_AVX2]] void unpack(Wave& wave, LaneMask group, std::span<const Row> rows,
                              const PackedRow* packed) {
  for (LaneMask rest = group; rest != 0;) {
    const unsigned first = first_lane(rest) / size * size;
    rest &= ~(first_lanes(size) << first);
    const __m256i picks = Eight(group, first).picks_from_group();
    const PackedRow* from = packed;
#pragma unroll 4
    for (const Row row : rows) {
      __m256& lanes = vector_at(&wave.rows[row][first]);
      lanes = with_picked(lanes, (from++)->data(), picks);
    }
  }
}

struct Results {
  LaneMask lanes;
  std::array<PackedRow, most_packed_rows> rows;
  std::array<u32, slot::first_lanes> slots;
};

// The first group's slots are right, but for the other groups' bits of masks.
void merge_slots(Wave& wave, std::span<const u16> slots, std::span<const Results> groups) {
  for (std::size_t index = 0; const u16 slot : slots) {
    u32 value = groups.front().slots[index];
    for (const Results& group : groups.subspan(1)) {
      const u32 own = group.lanes >> (wave.is_wave32 ? 0 : slot % 2 * 32);
      value = (value & ~own) | (group.slots[index] & own);
    }
    wave.slots[slot] = value;
    ++index;
  }
}

}  // namespace

[[WAVEKILN_AVX2]] GroupsRun run_in_groups(Wave& wave, const Step& step,
                                          const RegionOutline& outline, Handler code) {
  std::array<PackedRow, most_packed_rows + 1> inputs;
  std::array<Results, row_lanes / size> all;
  std::size_t count = 0;
  GroupsRun run;
  for (LaneMask rest = wave.exec(); rest != 0; rest ^= all[count++].lanes) {
    Results& group = all[count];
    group.lanes = _pdep_u64(first_lanes(size), rest);
    pack(wave, group.lanes, outline.rows_in, inputs.data());
    NarrowGroup running{group.lanes, inputs.data(), group.rows.data(), group.slots.data()};
    wave.narrow_group = &running;
    code(wave, &step);
    wave.narrow_group = nullptr;
    // Only a race on what they load can lead the groups to different exits.
    run.exit = count == 0 || running.exit == run.exit ? running.exit : NarrowGroup::gave_up;
    if (run.exit == NarrowGroup::gave_up) return run;
    run.passes += 1 + running.rounds;
    run.passes_of_whole_wave =
        std::max(run.passes_of_whole_wave, (1 + running.rounds) * wave.lane_count() / size);
  }

  const std::span groups(all.data(), count);
  for (const Results& group : groups)
    unpack(wave, group.lanes, outline.rows_out, group.rows.data());
  merge_slots(wave, outline.slots_out, groups);
  return run;
}

}  // namespace wavekiln::emu::jit
