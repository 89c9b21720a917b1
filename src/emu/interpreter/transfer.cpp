#include "emu/interpreter/transfer.h"

#include "emu/interpreter/deoptimise.h"
#include "emu/interpreter/guard.h"
#include "emu/interpreter/locate.h"
#include "emu/interpreter/transpose.h"
#include "emu/memory/aperture.h"

namespace wavekiln::emu {
namespace {

using Pattern = Access::Pattern;

// Calls visit(byte of the register value, byte in memory) for each byte that is in range.
void for_each_irregular_byte(const Access& access, unsigned lane, unsigned bytes, auto visit) {
  const u64 address = access.address[lane];
  const u32 stride = has_lane(access.swizzled, lane) ? access.dword_stride : 4;
  for (unsigned index = 0; index < bytes; ++index) {
    if (!has_lane(access.in_range[index / 4], lane)) continue;
    visit(index, *pointer_to(address + swizzled_distance(address, index, stride)));
  }
}

// In order. With all of them active, the lanes need not be looked for one after another.
[[gnu::always_inline]] inline void for_each_active_lane(const Wave& wave, auto function) {
  if (!wave.is_all_active()) return for_each_lane_in(wave.exec(), function);
  const std::size_t count = wave.lane_count();
#pragma clang loop vectorize(disable) unroll_count(8)
  for (std::size_t lane = 0; lane < count; ++lane) function(lane);
}

// Each lane moves `Count` elements of type T, to or from as many rows.
template <class T, unsigned Count>
struct Move {
  static constexpr std::size_t bytes = sizeof(T) * Count;

  static u32 widen(const std::byte* from) {
    return static_cast<u32>(load<T>(from));
  }  // NOLINT(bugprone-signed-char-misuse)

  static void load_lane(Lanes* rows, unsigned lane, const std::byte* from,
                        std::size_t stride = sizeof(T)) {
    for (unsigned index = 0; index < Count; ++index)
      rows[index][lane] = widen(from + index * stride);
  }

  static void store_lane(const Lanes* rows, unsigned lane, std::byte* to,
                         std::size_t stride = sizeof(T)) {
    for (unsigned index = 0; index < Count; ++index) {
      store(to + index * stride, static_cast<T>(rows[index][lane]));
    }
  }

  // Into the active lanes, each from an address of its own.
  [[gnu::always_inline]] static void gather(const Wave& wave, Lanes* rows, auto address_of) {
    if (Count == 1 || !wave.is_all_active()) {
      return for_each_active_lane(
          wave, [&](std::size_t lane) { load_lane(rows, lane, pointer_to(address_of(lane))); });
    }
    for (std::size_t first = 0, end = wave.lane_count(); first < end; first += 8) {
      load_eight_lanes<Count>([&](unsigned lane) { return pointer_to(address_of(first + lane)); },
                              [&](unsigned dword) { return &rows[dword][first]; });
    }
  }

  // The lanes of an irregular access whose bytes are all in range, and together.
  static LaneMask whole_lanes(const Wave& wave) {
    return wave.exec() & wave.access.in_range[Count - 1] & ~wave.access.swizzled;
  }

  [[gnu::noinline]] static void load_irregular(const Wave& wave, Lanes* rows) {
    const LaneMask whole = whole_lanes(wave);
    for_each_lane_in(whole, [&](unsigned lane) {
      load_lane(rows, lane, pointer_to(wave.access.address[lane]));
    });
    for_each_lane_in(wave.exec() & ~whole, [&](unsigned lane) {
      std::array<std::byte, bytes> value{};
      for_each_irregular_byte(wave.access, lane, bytes,
                              [&](unsigned index, std::byte memory) { value[index] = memory; });
      load_lane(rows, lane, value.data());
    });
  }

  [[gnu::noinline]] static void store_irregular(const Wave& wave, const Lanes* rows) {
    const LaneMask whole = whole_lanes(wave);
    for_each_lane_in(wave.exec() & wave.access.in_range[0], [&](unsigned lane) {
      if (has_lane(whole, lane))
        return store_lane(rows, lane, pointer_to(wave.access.address[lane]));
      std::array<std::byte, bytes> value{};
      store_lane(rows, lane, value.data());
      for_each_irregular_byte(wave.access, lane, bytes,
                              [&](unsigned index, std::byte& memory) { memory = value[index]; });
    });
  }

  struct Load {
    static void run(auto batch, Wave& wave, const Step& step) {
      const Access& access = wave.access;
      const std::byte* first = access.first;
      const std::size_t scratch_stride = std::size_t{4} * wave.lane_count();
      Lanes* rows = &wave.rows[step.dst];
      // For the patterns in which every lane, active or not, has an address that is safe to read.
      const auto load_all = [&](auto value_of) __attribute__((always_inline)) {
        const bool is_all_active = wave.is_all_active();
        Lanes* to = is_all_active ? rows : &wave.rows[row::staging];
        for_each_lane_of(wave, batch, [&](unsigned lane) {
#pragma unroll
          for (unsigned index = 0; index < Count; ++index) to[index][lane] = value_of(lane, index);
        });
        if (!is_all_active) wave.merge(wave, step.dst, Count);
      };

      switch (access.pattern) {
        case Pattern::uniform: {
          const auto values = load<std::array<T, Count>>(first);
          return load_all([&](unsigned, unsigned index) {
            return static_cast<u32>(values[index]);
          });  // NOLINT(bugprone-signed-char-misuse)
        }
        case Pattern::interleaved:
          return load_all([&](std::size_t lane, unsigned index) {
            return widen(first + lane * 4 + index * scratch_stride);
          });
        case Pattern::scattered:
          return gather(wave, rows, [&](std::size_t lane) { return access.address[lane]; });
        case Pattern::contiguous:
          return load_all([&](std::size_t lane, unsigned index) {
            return widen(first + lane * bytes + index * sizeof(T));
          });
        case Pattern::irregular: return load_irregular(wave, rows);
      }
    }
  };

  struct Store {
    static void run(auto batch, Wave& wave, const Step& step) {
      const Access& access = wave.access;
      const LaneMask exec = wave.exec();
      std::byte* first = access.first;
      const Lanes* rows = &wave.rows[step.src[0]];
      const std::size_t scratch_stride = std::size_t{4} * wave.lane_count();
      const auto to_scratch = [&](std::size_t lane) {
        store_lane(rows, lane, first + lane * 4, scratch_stride);
      };
      auto& packed = wave.access.packed;
      const auto store_all = [&](std::byte* to) __attribute__((always_inline)) {
        for_each_lane_of(wave, batch,
                         [&](std::size_t lane) { store_lane(rows, lane, to + lane * bytes); });
      };

      switch (access.pattern) {
        case Pattern::uniform:
          if (exec != 0) store_lane(rows, std::bit_width(exec) - 1, first);
          return;
        case Pattern::contiguous: return store_all(first);
        case Pattern::interleaved:
          return wave.is_all_active() ? for_each_lane_of(wave, batch, to_scratch)
                                      : for_each_lane_in(exec, to_scratch);
        case Pattern::scattered:
          if constexpr (Count > 1) store_all(packed.data());
          return for_each_active_lane(wave, [&](std::size_t lane) {
            std::byte* to = pointer_to(access.address[lane]);
            if constexpr (Count == 1) return store_lane(rows, lane, to);
            std::memcpy(to, &packed[lane * bytes], bytes);
          });
        case Pattern::irregular: return store_irregular(wave, rows);
      }
    }
  };
};

// All the lanes of a wave, from one address or from neighbouring ones.
template <class T, unsigned Count, bool IsStore, unsigned LaneCount, bool IsUniform>
struct WholeWave {
  using Lane = Move<T, Count>;

  static constexpr u32 stride = IsUniform ? 0 : Lane::bytes;
  static constexpr u32 size = IsUniform ? Lane::bytes : LaneCount * stride;

  [[gnu::always_inline]] static void move(auto batch, Wave& wave, const Step& step, u64 first) {
    Lanes* rows = &wave.rows[IsStore ? step.src[2] : step.dst];
    std::byte* memory = pointer_to(first);
    if constexpr (IsUniform) {
      const auto value = load<std::array<std::byte, Lane::bytes>>(memory);
      for_each_lane<LaneCount>(batch,
                               [&](unsigned lane) { Lane::load_lane(rows, lane, value.data()); });
    } else {
      prefetch_ahead(wave, step, first, size);
      for_each_lane<LaneCount>(batch, [&](std::size_t lane) {
        IsStore ? Lane::store_lane(rows, lane, memory + lane * stride)
                : Lane::load_lane(rows, lane, memory + lane * stride);
      });
    }
  }

  [[gnu::always_inline]] static u64 address(const Wave& wave, const Step& step, u32 low, u32 high) {
    return wave.read<u64>(step.scalar[0]) + step.offset + (low | u64{high} << 32);
  }

  [[gnu::always_inline]] static bool is_in_last_region(const Wave& wave, const Step& step,
                                                       u64 first) {
    const Region& region = wave.memory.remembered_regions[step.region_hint];
    return region.holds(first, size) && (!IsStore || region.is_writable);
  }

  [[gnu::always_inline]] static bool move_if_regular(auto batch, Wave& wave, const Step& step) {
    const Lanes& low = wave.rows[step.src[0]];
    const Lanes& high = wave.rows[step.src[1]];
    const u32 first_low = low[0];
    const u32 first_high = high[0];
    u32 differences = 0;
    for_each_lane<LaneCount>(batch, [&](unsigned lane) {
      differences |= ((low[lane] - lane * stride) ^ first_low) | (high[lane] ^ first_high);
    });
    const u64 first = address(wave, step, first_low, first_high);
    if (differences != 0 || first_low > UINT32_MAX - size || !is_in_last_region(wave, step, first))
        [[unlikely]] {
      return false;
    }
    move(batch, wave, step, first);
    return true;
  }

  [[gnu::always_inline]] static const Step* move_along(auto batch, Wave& wave, const Step& step) {
    const u64 first = address(wave, step, wave.get<u32>(step.src[0]), wave.get<u32>(step.src[1]));
    if (!wave.is_all_active() || !is_in_last_region(wave, step, first)) [[unlikely]] {
      return look_again(wave, step, first);
    }
    move(batch, wave, step, first);
    return step.next();
  }

  [[gnu::cold, gnu::noinline]] static const Step* look_again(Wave& wave, const Step& step,
                                                             u64 first) {
    const bool is_found =
        wave.is_all_active() && look_up_region(wave, step, first, size) != nullptr;
    return is_found ? &step : deoptimise(wave, step, step.data_as<Deoptimisation>());
  }
};

// A load in which each lane has its own place in one allocation.
template <class T, unsigned Count>
[[gnu::always_inline]] inline bool gather_if_near(auto batch, Wave& wave, const Step& step) {
  using Lane = Move<T, Count>;
  const Lanes& low = wave.rows[step.src[0]];
  const Lanes& high = wave.rows[step.src[1]];
  const LaneMask exec = wave.exec();
  const u32 first_high = high[first_lane(exec)];
  const u32 first_low = low[first_lane(exec)];
  const u64 origin = wave.read<u64>(step.scalar[0]) + step.offset + (u64{first_high} << 32);
  if (exec == 0 || origin >> 32 >= shared_aperture) return false;
  u32 differences = 0;
  u32 least = first_low;
  u32 most = first_low;
  for_each_run(wave, batch, [&](std::size_t first) {
    const LaneTest<batch.run> active(exec, first);
    for_each_lane<batch.run>(batch, [&](std::size_t lane) {
      const u32 own_low = low[first + lane];
      const u32 own_high = high[first + lane];
      differences |= active[lane] ? own_high ^ first_high : 0;
      const u32 counted = active[lane] ? own_low : first_low;
      least = std::min(least, counted);
      most = std::max(most, counted);
    });
  });
  if (differences != 0 ||
      region_holding(wave, step, origin + least, u64{most} - least + Lane::bytes) == nullptr)
    return false;

  Lane::gather(wave, &wave.rows[step.dst], [&](std::size_t lane) { return origin + low[lane]; });
  return true;
}

template <class T, unsigned Count, bool IsStore>
struct AtOnce {
  template <unsigned LaneCount, bool IsUniform>
  using Whole = WholeWave<T, Count, IsStore, LaneCount, IsUniform>;

  [[gnu::always_inline]] static bool move_if_regular(auto batch, Wave& wave, const Step& step) {
    const Lanes& low = wave.rows[step.src[0]];
    const u32 stride = low[1] - low[0];
    if (stride == sizeof(T) * Count) {
      return wave.is_wave32 ? Whole<32, false>::move_if_regular(batch, wave, step)
                            : Whole<64, false>::move_if_regular(batch, wave, step);
    }
    if (stride != 0 || IsStore) return false;
    return wave.is_wave32 ? Whole<32, true>::move_if_regular(batch, wave, step)
                          : Whole<64, true>::move_if_regular(batch, wave, step);
  }

  struct IfRegular {
    static const Step* run(auto batch, Wave& wave, const Step& step) {
      bool is_done = wave.is_all_active() && move_if_regular(batch, wave, step);
      if constexpr (!IsStore) is_done = is_done || gather_if_near<T, Count>(batch, wave, step);
      return is_done ? step.target : step.next();
    }
  };

  // Each dword of scratch is laid out as a row is.
  struct IfOwnScratch {
    static const Step* run(auto batch, Wave& wave, const Step& step) {
      const u32 offset = wave.read<u32>(step.scalar[0]) + step.offset;
      const u64 base = wave.read<u64>(step.scalar[1]);
      const std::size_t lanes = wave.lane_count();
      const u64 first = base + offset * lanes;
      if ((base | offset) % 4 != 0 || !wave.memory.scratch.holds(first, lanes * 4 * Count))
        return step.next();
      const Batch<batch, 32> within_wave;
      for (unsigned index = 0; index < Count; ++index) {
        u32* memory = reinterpret_cast<u32*>(pointer_to(first)) + index * lanes;
        u32* row = wave.rows[(IsStore ? step.src[2] : step.dst) + index].data();
        IsStore ? copy_active(wave, within_wave, memory, row)
                : copy_active(wave, within_wave, row, memory);
      }
      return step.target;
    }
  };

  // An array that each lane indexes in its own way.
  template <bool IsFlat>
  struct IfIndexedScratch {
    static const Step* run(auto batch, Wave& wave, const Step& step) {
      const Lanes& offsets = wave.rows[step.src[0]];
      const Lanes& high = wave.rows[step.src[1]];
      if (IsFlat && high[first_lane(wave.exec())] != private_aperture) [[clang::always_inline]]
        return IfRegular::run(batch, wave, step);
      const u32 addend = wave.read<u32>(step.scalar[0]) + step.offset;
      const u64 base = wave.read<u64>(step.scalar[1]);
      const unsigned shift = wave.is_wave32 ? 7 : 8;
      const Region& own = wave.memory.scratch;
      if (base % 4 != 0 || !own.holds(base, Count << shift)) return step.next();
      const u32 last = ((own.base + own.size - base) >> shift) - Count;

      Lanes& distances = wave.rows[row::staging];
      const LaneMask strays = lanes_where(wave, batch, [&](std::size_t lane) {
        // Rotating makes an offset within a dword too large.
        const u32 dword = std::rotr(offsets[lane] + addend, 2);
        distances[lane] = (dword << shift) + 4 * static_cast<u32>(lane);
        return dword > last || (IsFlat && high[lane] != private_aperture);
      });
      if ((strays & wave.exec()) != 0) return step.next();
      Lanes* rows = &wave.rows[IsStore ? step.src[2] : step.dst];
      for_each_active_lane(wave, [&](std::size_t lane) {
        std::byte* memory = pointer_to(base + distances[lane]);
        IsStore ? Move<T, Count>::store_lane(rows, lane, memory, std::size_t{1} << shift)
                : Move<T, Count>::load_lane(rows, lane, memory, std::size_t{1} << shift);
      });
      return step.target;
    }
  };

  template <bool IsUniform>
  struct AlongProgression {
    static const Step* run(auto batch, Wave& wave, const Step& step) {
      return wave.is_wave32 ? Whole<32, IsUniform>::move_along(batch, wave, step)
                            : Whole<64, IsUniform>::move_along(batch, wave, step);
    }
  };

  static constexpr Shortcuts shortcuts() {
    constexpr State reads = state::exec | (IsStore ? 0 : state::memory);
    constexpr State writes = IsStore ? state::memory : 0;
    constexpr Behaviour along{OpKind::transfer, reads, writes};
    constexpr Fusion contiguous{
        IsStore ? Fusion::Form::contiguous_store : Fusion::Form::contiguous_load,
        std::is_signed_v<T>};
    constexpr Fusion uniform{Fusion::Form::uniform_load, std::is_signed_v<T>};
    constexpr Behaviour skipping{OpKind::skip, reads, writes};
    constexpr Fusion shortcut{Fusion::Form::shortcut};
    Shortcuts all{.if_regular = &vectorised<IfRegular, skipping, shortcut>,
                  .contiguous = &vectorised<AlongProgression<false>, along, contiguous>};
    if constexpr (sizeof(T) == 4) {
      all.if_own_scratch = &vectorised<IfOwnScratch, skipping, shortcut>;
      all.if_indexed_scratch = &vectorised<IfIndexedScratch<false>, skipping, shortcut>;
      all.if_regular_or_scratch = &vectorised<IfIndexedScratch<true>, skipping, shortcut>;
    }
    if constexpr (!IsStore) all.uniform = &vectorised<AlongProgression<true>, along, uniform>;
    return all;
  }
};

template <class T, unsigned Count = 1>
constexpr Transfer transfer{
    sizeof(T) * Count,
    &vectorised<typename Move<T, Count>::Load, loading,
                Fusion{Fusion::Form::load, std::is_signed_v<T>}>,
    &vectorised<typename Move<Bits<T>, Count>::Store, storing, Fusion{Fusion::Form::store}>,
    AtOnce<T, Count, false>::shortcuts(), AtOnce<Bits<T>, Count, true>::shortcuts()};

}  // namespace

const Transfer transfer_u8 = transfer<u8>;
const Transfer transfer_i8 = transfer<i8>;
const Transfer transfer_u16 = transfer<u16>;
const Transfer transfer_i16 = transfer<i16>;
const Transfer transfer_b32 = transfer<u32>;
const Transfer transfer_b64 = transfer<u32, 2>;
const Transfer transfer_b96 = transfer<u32, 3>;
const Transfer transfer_b128 = transfer<u32, 4>;

std::byte* atomic_location(const Wave& wave, const Step& step, unsigned lane) {
  const Access& access = wave.access;
  u64 address = address_of(access.first);
  bool is_swizzled = false;
  switch (access.pattern) {
    case Pattern::uniform: break;
    case Pattern::contiguous: address += u64{lane} * step.bytes; break;
    case Pattern::interleaved:
      address += u64{lane} * 4;
      is_swizzled = true;
      break;
    case Pattern::scattered: address = access.address[lane]; break;
    case Pattern::irregular:
      if (!has_lane(access.in_range[step.bytes / 4 - 1], lane)) return nullptr;
      address = access.address[lane];
      is_swizzled = has_lane(access.swizzled, lane);
      break;
  }
  if (is_swizzled && step.bytes > 4)
    refuse_atomic(step, "in private memory, whose dwords are apart", lane);
  if (address % step.bytes != 0) refuse_atomic(step, "at a misaligned address", lane);
  return pointer_to(address);
}

}  // namespace wavekiln::emu
