#include "emu/interpreter/locate.h"

#include "emu/interpreter/guard.h"
#include "emu/ir/fault.h"
#include "emu/memory/aperture.h"
#include "emu/memory/buffer_bounds.h"

namespace wavekiln::emu {
namespace {

using Pattern = Access::Pattern;

u32 scratch_dword_stride(const Wave& wave) { return 4 * wave.lane_count(); }

// Whether `difference` is zero in every active lane.
[[gnu::always_inline]] inline bool agree(auto batch, const Wave& wave, auto difference) {
  const LaneMask exec = wave.exec();
  // If any lane differs, the last one mostly does.
  if (exec != 0 && difference(std::bit_width(exec) - 1) != 0) return false;
  u32 any = 0;
  const auto note = [&](unsigned lane) { any |= difference(lane); };
  if (exec == all_lanes) {
    for_each_lane(batch, note);
  } else if (exec == first_lanes(32)) {
    for_each_lane<32>(batch, note);
  } else {
    return (lanes_where(wave, batch, [&](unsigned lane) { return difference(lane) != 0; }) &
            exec) == 0;
  }
  return any == 0;
}

[[gnu::always_inline]] inline bool is_uniform(auto batch, const Wave& wave, const Lanes& row) {
  const u32 first = row[first_lane(wave.exec())];
  return agree(batch, wave, [&](unsigned lane) { return row[lane] ^ first; });
}

[[gnu::always_inline]] inline bool is_contiguous(auto batch, const Wave& wave, const Lanes& row,
                                                 u32 bytes) {
  const u32 first = row[0];
  return wave.is_all_active() && first <= UINT32_MAX - row_lanes * bytes &&
         agree(batch, wave, [&](unsigned lane) { return row[lane] ^ (first + lane * bytes); });
}

void set_pattern(Wave& wave, Pattern pattern, u64 first = 0) {
  wave.access.pattern = pattern;
  wave.access.first = pointer_to(first);
}

// The general case, lane by lane.

void begin_irregular(Wave& wave) {
  wave.access.pattern = Pattern::irregular;
  wave.access.swizzled = 0;
  wave.access.in_range = {};
  wave.access.dword_stride = scratch_dword_stride(wave);
}

void set_lane(Wave& wave, unsigned lane, u64 address, unsigned dwords_in_range = 4) {
  wave.access.address[lane] = address;
  for (unsigned dword = 0; dword < dwords_in_range; ++dword) {
    wave.access.in_range[dword] |= LaneMask{1} << lane;
  }
}

// The hardware reads zero from beyond a workgroup's LDS and drops stores there, and real kernels
// count on it: Tensile masks a lane off by giving it the address 0xf00000.
void set_lds_lane(Wave& wave, const Step& step, const Region& lds, unsigned lane, u32 offset) {
  set_lane(wave, lane, lds.base + offset, fits(offset, step.bytes, lds.size) ? 4 : 0);
}

// Scratch interleaves the lanes dword by dword.
u64 scratch_address(const Wave& wave, u64 base, u32 offset, unsigned lane) {
  return base + u64{offset / 4} * scratch_dword_stride(wave) + u64{lane} * 4 + offset % 4;
}

bool is_in_scratch(const Wave& wave, const Step& step, u64 base, u32 offset) {
  const u64 start = scratch_address(wave, base, offset - offset % 4, 0);
  return base % 4 == 0 && wave.memory.scratch.holds(start, divide_up(offset % 4 + step.bytes, 4) *
                                                               scratch_dword_stride(wave));
}

void set_scratch_lane(Wave& wave, const Step& step, unsigned lane, u64 base, u32 offset) {
  if (!is_in_scratch(wave, step, base, offset)) refuse_scratch(wave, step, offset, lane);
  set_lane(wave, lane, scratch_address(wave, base, offset, lane));
  wave.access.swizzled |= LaneMask{1} << lane;
}

void set_global_lane(Wave& wave, const Step& step, unsigned lane, u64 address) {
  require_region(wave, step, address, step.bytes, lane);
  set_lane(wave, lane, address);
}

// The three memories, each with its fast paths.

// Fills in and checks the addresses of these lanes, of which there must be some.
[[gnu::always_inline]] inline void scatter(auto batch, Wave& wave, const Step& step, LaneMask lanes,
                                           auto address) {
  const unsigned first = first_lane(lanes);
  const Region region = require_region(wave, step, address(first), step.bytes, first);
  auto& addresses = wave.access.address;
  const u64 last_start = region.size - step.bytes;
  if (lanes == wave.lanes()) {
    u64 furthest = 0;
    for_each_lane_of(wave, batch, [&](unsigned lane) {
      addresses[lane] = address(lane);
      furthest = std::max(furthest, addresses[lane] - region.base);
    });
    if (furthest <= last_start) return;
  }
  const LaneMask elsewhere = lanes_where(wave, batch, [&](unsigned lane) {
    addresses[lane] = address(lane);
    return addresses[lane] - region.base > last_start;
  });
  for_each_lane_in(elsewhere & lanes, [&](unsigned lane) {
    require_region(wave, step, addresses[lane], step.bytes, lane);
  });
}

[[gnu::always_inline]] inline void in_global(auto batch, Wave& wave, const Step& step, u64 base,
                                             const Lanes& low, const Lanes& high) {
  const LaneMask exec = wave.exec();
  const auto address = [&](unsigned lane) { return base + (low[lane] | u64{high[lane]} << 32); };
  // Often just the first lane or two store what the wave has worked out.
  if (const int count = std::popcount(exec); count <= 4) {
    for_each_lane_in(exec, [&](unsigned lane) {
      require_region(wave, step, wave.access.address[lane] = address(lane), step.bytes, lane);
    });
    return count == 1 ? set_pattern(wave, Pattern::uniform, address(first_lane(exec)))
                      : set_pattern(wave, Pattern::scattered);
  }
  const unsigned leader = first_lane(exec);
  const u64 first = address(leader);
  const Region& region = require_region(wave, step, first, step.bytes, leader);

  // The leader's neighbour tells which of the two patterns is worth looking for.
  const u32 first_low = low[leader];
  const u32 first_high = high[leader];
  const u32 stride = wave.is_all_active() && low[1] != first_low ? step.bytes : 0;
  const bool is_regular = agree(batch, wave, [&](unsigned lane) {
    return (low[lane] ^ (first_low + lane * stride)) | (high[lane] ^ first_high);
  });
  if (is_regular && stride == 0) return set_pattern(wave, Pattern::uniform, first);
  const u64 size = u64{wave.lane_count()} * stride;
  if (is_regular && first_low <= UINT32_MAX - size && region.holds(first, size)) {
    prefetch_ahead(wave, step, first, size);
    return set_pattern(wave, Pattern::contiguous, first);
  }
  set_pattern(wave, Pattern::scattered);
  scatter(batch, wave, step, exec, address);
}

[[gnu::always_inline]] inline void in_lds(auto batch, Wave& wave, const Step& step, Region lds,
                                          u32 addend, const Lanes& offsets) {
  const LaneMask exec = wave.exec();
  const u32 first = offsets[first_lane(exec)] + addend;
  if (fits(first, step.bytes, lds.size)) {
    if (is_uniform(batch, wave, offsets))
      return set_pattern(wave, Pattern::uniform, lds.base + first);
    if (is_contiguous(batch, wave, offsets, step.bytes) &&
        fits(first, u64{wave.lane_count()} * step.bytes, lds.size)) {
      return set_pattern(wave, Pattern::contiguous, lds.base + first);
    }
    auto& addresses = wave.access.address;
    const u32 last_start = lds.size - step.bytes;
    const LaneMask outside = lanes_where(wave, batch, [&](unsigned lane) {
      const u32 offset = offsets[lane] + addend;
      addresses[lane] = lds.base + offset;
      return offset > last_start;
    });
    if ((outside & exec) == 0) return set_pattern(wave, Pattern::scattered);
  }
  begin_irregular(wave);
  for_each_lane_in(
      exec, [&](unsigned lane) { set_lds_lane(wave, step, lds, lane, offsets[lane] + addend); });
}

// An array that each lane indexes in its own way. Says whether each keeps to one dword of it.
[[gnu::always_inline]] inline bool scatter_in_scratch(auto batch, Wave& wave, const Step& step,
                                                      u64 base, u32 addend, const Lanes& offsets) {
  const Region& own = wave.memory.scratch;
  if (step.bytes > 4 || base % 4 != 0 || !own.holds(base, 1)) return false;
  const u32 lanes = wave.lane_count();
  const u32 dwords = (own.base + own.size - base) / scratch_dword_stride(wave);
  const u32 last_byte = 4 - step.bytes;
  auto& addresses = wave.access.address;
  const LaneMask strays = lanes_where(wave, batch, [&](unsigned lane) {
    const u32 offset = offsets[lane] + addend;
    addresses[lane] = base + (offset / 4 * 4 * lanes + lane * 4 + offset % 4);
    return offset / 4 >= dwords || offset % 4 > last_byte;
  });
  return (strays & wave.exec()) == 0;
}

[[gnu::always_inline]] inline void in_scratch(auto batch, Wave& wave, const Step& step, u64 base,
                                              u32 addend, const Lanes& offsets) {
  const LaneMask exec = wave.exec();
  const u32 first = offsets[first_lane(exec)] + addend;
  const bool keeps_to_dwords = first % 4 == 0 || first % 4 + step.bytes <= 4;
  if (keeps_to_dwords && is_uniform(batch, wave, offsets) &&
      is_in_scratch(wave, step, base, first)) {
    return set_pattern(wave, Pattern::interleaved, scratch_address(wave, base, first, 0));
  }
  if (scatter_in_scratch(batch, wave, step, base, addend, offsets))
    return set_pattern(wave, Pattern::scattered);
  begin_irregular(wave);
  for_each_lane_in(exec, [&](unsigned lane) {
    set_scratch_lane(wave, step, lane, base, offsets[lane] + addend);
  });
}

// The ways of addressing.

struct Global {
  static void run(auto batch, Wave& wave, const Step& step) {
    in_global(batch, wave, step, wave.read<u64>(step.scalar[0]) + step.offset,
              wave.rows[step.src[0]], wave.rows[step.src[1]]);
  }
};

struct Lds {
  static void run(auto batch, Wave& wave, const Step& step) {
    Region lds = wave.memory.lds;
    lds.size = std::min<u64>(lds.size, wave.read<u32>(step.scalar[1]));
    in_lds(batch, wave, step, lds, step.offset, wave.rows[step.src[0]]);
  }
};

u64 scratch_by_address(const Wave& wave, const Step& step) {
  return wave.read<u64>(step.scalar[1]);
}

struct Scratch {
  static void run(auto batch, Wave& wave, const Step& step) {
    in_scratch(batch, wave, step, scratch_by_address(wave, step),
               wave.read<u32>(step.scalar[0]) + step.offset, wave.rows[step.src[0]]);
  }
};

// The high half counts 256-byte units from the workgroup's first wave.
u64 scratch_by_offset(const Wave& wave, const Step& /*step*/) {
  const Region& own = wave.memory.scratch;
  return own.base - wave.number * own.size + u64{wave.get<u32>(slot::flat_scratch + 1)} * 256;
}

template <u64 (*ScratchBase)(const Wave&, const Step&)>
struct Flat {
  static void run(auto batch, Wave& wave, const Step& step) {
    const Lanes& low = wave.rows[step.src[0]];
    const Lanes& high = wave.rows[step.src[1]];
    const LaneMask exec = wave.exec();
    const u64 scratch = ScratchBase(wave, step);
    // Mostly all the lanes are in the same memory as the first.
    const u32 leader = high[first_lane(exec)];
    if (leader == private_aperture && is_uniform(batch, wave, high))
      return in_scratch(batch, wave, step, scratch, step.offset, low);

    const auto lanes_in = [&](u32 aperture) __attribute__((always_inline)) {
      return exec & lanes_where(wave, batch, [&](unsigned lane) { return high[lane] == aperture; });
    };
    const LaneMask shared = lanes_in(shared_aperture);
    const LaneMask private_lanes = lanes_in(private_aperture);
    if ((shared | private_lanes) == 0) return in_global(batch, wave, step, step.offset, low, high);
    if (shared == exec) return in_lds(batch, wave, step, wave.memory.lds, step.offset, low);

    begin_irregular(wave);
    for_each_lane_in(exec, [&](unsigned lane) {
      if (has_lane(shared, lane)) {
        set_lds_lane(wave, step, wave.memory.lds, lane, low[lane] + step.offset);
      } else if (has_lane(private_lanes, lane)) {
        set_scratch_lane(wave, step, lane, scratch, low[lane] + step.offset);
      } else {
        set_global_lane(wave, step, lane, (low[lane] | u64{high[lane]} << 32) + step.offset);
      }
    });
  }
};

[[noreturn]] void refuse_foreign_scratch(const Step& step, unsigned lane) {
  throw Fault{.status = Status::not_supported,
              .rule = "unsupported-instruction",
              .what =
                  "reaches into the scratch of another work-item, which the emulator does not "
                  "implement",
              .fix = "share the data through LDS or device memory",
              .address = step.address,
              .lane = lane};
}

struct FlatWithGlobalScratch {
  static void run(auto batch, Wave& wave, const Step& step) {
    const Lanes& low = wave.rows[step.src[0]];
    const Lanes& high = wave.rows[step.src[1]];
    // With the usual aperture in their place, these are addresses like any other processor's.
    Step usual = step;
    usual.src = {row::staging, row::staging + 1};
    for (unsigned lane = 0; lane < wave.lane_count(); ++lane) {
      const bool is_private = (high[lane] ^ global_scratch_aperture) < global_scratch_aperture;
      const u32 own = global_scratch_aperture | lane << 20 | wave.number;
      if (is_private && high[lane] != own && has_lane(wave.exec(), lane))
        refuse_foreign_scratch(step, lane);
      wave.rows[row::staging][lane] = low[lane] - (is_private ? global_scratch_start : 0);
      wave.rows[row::staging + 1][lane] = is_private ? private_aperture : high[lane];
    }
    [[clang::always_inline]] Flat<scratch_by_address>::run(batch, wave, usual);
  }
};

void each_lane_in_buffer(Wave& wave, const Step& step, const BufferResource& buffer,
                         const BufferBounds& bounds, u64 base) {
  const Processor& processor = *wave.shared.processor;
  const u32 group = buffer.index_stride(processor);
  const u32 piece = buffer.swizzle_bytes(processor);
  // Only in a large buffer does soffset take part in swizzling.
  const u32 swizzled =
      piece != 0 && processor.has_large_buffers() ? wave.read<u32>(step.scalar[0]) : 0;
  base -= swizzled;
  begin_irregular(wave);
  wave.access.dword_stride = 4 * group;
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    const u32 offset = wave.rows[step.src[0]][lane] + step.offset + swizzled;
    const u64 index = wave.rows[step.src[1]][lane] + u64{bounds.adds_lane() ? lane : 0};
    const unsigned bytes = bounds.bytes_in_range(index, offset, step.bytes);
    if (bytes == 0) return;

    u64 address = base + index * bounds.stride() + offset;
    u64 extent = bytes;
    if (piece != 0) {
      address = base + (index / group * bounds.stride() + u64{offset} / piece * piece) * group +
                index % group * piece + offset % piece;
    }
    if (piece == 4) {
      extent = swizzled_distance(address, bytes - 1, 4 * group) + 1;
      wave.access.swizzled |= LaneMask{1} << lane;
    }
    require_region(wave, step, address, extent, lane);
    set_lane(wave, lane, address, divide_up(bytes, 4));
  });
}

template <bool IsFormatted>
struct Buffer {
  static void run(auto batch, Wave& wave, const Step& step) {
    const auto buffer = wave.get<BufferResource>(step.src[2]);
    const u32 soffset = wave.read<u32>(step.scalar[0]);
    const bool has_index = step.src[1] != row::zero;
    const Processor& processor = *wave.shared.processor;
    const u64 base = buffer.base(processor) + soffset;
    const Lanes& offsets = wave.rows[step.src[0]];
    const u32 piece = buffer.swizzle_bytes(processor);
    if (!has_index && piece == 4 && buffer.adds_lane() &&
        buffer.index_stride(processor) == wave.lane_count()) {
      return in_scratch(batch, wave, step, base, step.offset, offsets);
    }

    const BufferBounds bounds(buffer, processor, {soffset, has_index, IsFormatted});
    const u32 limit = bounds.byte_limit();
    const u64 reach = u64{bits_of(step.offset)} + step.bytes;
    if (has_index || piece != 0 || bounds.adds_lane() || !bounds.counts_bytes() || reach > limit)
      return each_lane_in_buffer(wave, step, buffer, bounds, base);

    const LaneMask exec = wave.exec();
    const u32 last_start = limit - reach;
    const LaneMask inside =
        exec & lanes_where(wave, batch, [&](unsigned lane) { return offsets[lane] <= last_start; });
    if (inside == exec)
      return in_global(batch, wave, step, base + step.offset, offsets, wave.rows[row::zero]);
    // Compilers mask a lane off by giving it an offset far beyond the end.
    const LaneMask beyond = lanes_where(
        wave, batch, [&](unsigned lane) { return offsets[lane] + step.offset >= limit; });
    if ((exec & ~inside & ~beyond) != 0)
      return each_lane_in_buffer(wave, step, buffer, bounds, base);
    begin_irregular(wave);
    wave.access.in_range.fill(inside);
    if (inside == 0) return;
    scatter(batch, wave, step, inside,
            [&](unsigned lane) { return base + step.offset + offsets[lane]; });
  }
};

}  // namespace

using isa::Space;
const Primitive locate_global{
    {"locate_global"}, locating_in(Space::global), on_each_host<Global>, {Fusion::Form::in_global}};
const Primitive locate_flat{{"locate_flat"},
                            locating_in(Space::flat),
                            on_each_host<Flat<scratch_by_address>>,
                            {Fusion::Form::in_flat}};
const Primitive locate_flat_by_scratch_offset{
    {"locate_flat"}, locating_in(Space::flat), on_each_host<Flat<scratch_by_offset>>};
const Primitive locate_flat_with_global_scratch{
    {"locate_flat"}, locating_in(Space::flat), on_each_host<FlatWithGlobalScratch>};
const Primitive locate_scratch{{"locate_scratch"},
                               locating_in(Space::scratch),
                               on_each_host<Scratch>,
                               {Fusion::Form::in_scratch}};
const Primitive locate_lds{
    {"locate_lds"}, locating_in(Space::lds), on_each_host<Lds>, {Fusion::Form::in_lds}};
const Primitive locate_in_buffer{
    {"locate_in_buffer"}, locating_in(Space::buffer), on_each_host<Buffer<false>>};
const Handlers locate_element = on_each_host<Buffer<true>>;

}  // namespace wavekiln::emu
