#include "emu/memory/transfer.h"

#include "emu/memory/guard.h"
#include "emu/memory/locate.h"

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

  [[gnu::noinline]] static void load_irregular(const Wave& wave, Lanes* rows) {
    for_each_lane_in(wave.exec(), [&](unsigned lane) {
      std::array<std::byte, bytes> value{};
      for_each_irregular_byte(wave.access, lane, bytes,
                              [&](unsigned index, std::byte memory) { value[index] = memory; });
      load_lane(rows, lane, value.data());
    });
  }

  [[gnu::noinline]] static void store_irregular(const Wave& wave, const Lanes* rows) {
    for_each_lane_in(wave.exec(), [&](unsigned lane) {
      std::array<std::byte, bytes> value{};
      store_lane(rows, lane, value.data());
      for_each_irregular_byte(wave.access, lane, bytes,
                              [&](unsigned index, std::byte& memory) { memory = value[index]; });
    });
  }

  struct Load {
    static void run(auto batch, Wave& wave, const Step& step) {
      const Access& access = wave.access;
      const LaneMask exec = wave.exec();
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
        if (!is_all_active) wave.merge(wave, step, Count);
      };

      switch (access.pattern) {
        case Pattern::uniform: {
          const auto values = load<std::array<T, Count>>(first);
          return load_all([&](unsigned, unsigned index) {
            return static_cast<u32>(values[index]);
          });  // NOLINT(bugprone-signed-char-misuse)
        }
        case Pattern::contiguous:
          return load_all([&](std::size_t lane, unsigned index) {
            return widen(first + lane * bytes + index * sizeof(T));
          });
        case Pattern::interleaved:
          return load_all([&](std::size_t lane, unsigned index) {
            return widen(first + lane * 4 + index * scratch_stride);
          });
        case Pattern::scattered:
          return for_each_lane_in(exec, [&](unsigned lane) {
            load_lane(rows, lane, pointer_to(access.address[lane]));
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

      switch (access.pattern) {
        case Pattern::uniform:
          if (exec != 0) store_lane(rows, std::bit_width(exec) - 1, first);
          return;
        case Pattern::contiguous:
          return for_each_lane_of(
              wave, batch, [&](std::size_t lane) { store_lane(rows, lane, first + lane * bytes); });
        case Pattern::interleaved:
          return wave.is_all_active() ? for_each_lane_of(wave, batch, to_scratch)
                                      : for_each_lane_in(exec, to_scratch);
        case Pattern::scattered:
          return for_each_lane_in(exec, [&](unsigned lane) {
            store_lane(rows, lane, pointer_to(access.address[lane]));
          });
        case Pattern::irregular: return store_irregular(wave, rows);
      }
    }
  };
};

template <class T, unsigned Count = 1>
constexpr Transfer transfer{sizeof(T) * Count, vectorised<typename Move<T, Count>::Load>,
                            vectorised<typename Move<Bits<T>, Count>::Store>};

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
