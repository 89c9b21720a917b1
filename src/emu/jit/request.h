// What the emulator asks of the JIT's worker, and what the code that it gets may ask back.
#pragma once

#include <string>
#include <vector>

#include "emu/interpreter/handler.h"
#include "emu/ir/liveness.h"

namespace wavekiln::emu {

// See region.h.
struct NarrowGroup {
  static constexpr unsigned size = 8;
  static constexpr u32 gave_up = UINT32_MAX;

  LaneMask lanes;
  // The group's part of the first packed row.
  const u32* rows_in;  // After those of the outline comes one with the lanes' numbers.
  u32* rows_out;
  u32* slots_out;
  u32 exit = 0;
  u32 rounds = 0;  // How often it has gone back in a loop.
};

}  // namespace wavekiln::emu

namespace wavekiln::emu::jit {

// Rows, slots, or if it has no place a constant.
struct Operand {
  u64 constant = 0;
  Place place{};
  u32 padding = 0;

  bool operator==(const Operand&) const = default;
};

// The dwords in one of the host's vectors.
constexpr unsigned vector_lanes_of(HostSimd simd) { return simd == HostSimd::avx512 ? 16 : 8; }

// How far each lane's address lies from the lowest. Where pairs of lanes share a dword, it is 0, 0,
// 4, 4, 8, 8 and so on.
using Pattern = std::array<u16, row_lanes>;

// What is expected of the addresses of a gather.
enum class Layout : u8 {
  scattered,
  strided,
  vector_pattern,  // Each of the host's vectors has the start of the pattern, wherever it lies.
  wave_pattern,    // The vectors are also as far apart as in the pattern.
  steady,          // Of a pull: they are the very numbers of the pattern.
};

// Bit 2a + b of it is the result for the bits a and b.
using TruthTable = u8;

// A micro-op, with no pointer in it. Equal ones have the same bytes.
//
// A locator and its transfer are one operation, of the locator's form. Its operands are the low
// row of the address; the high one, or what is stored; and the locator's second scalar. Those of a
// pull are its address, the bits of a lane's number that this can choose, and the row that it
// reads.
struct Operation {
  std::array<Operand, 3> operands{};
  Operand uniform{};  // For an access, what is added to the address.
  Place dst{};
  Place flag_in{};
  Place flag_out{};
  i32 offset = 0;  // Of an access. For `spread` the stride, and on the first lane the span.
  u32 passed_bits = 0;
  u16 pattern = 0;  // Among those of the recipe.
  Fusion::Form form = Fusion::Form::none;
  u8 detail = 0;
  u8 bytes = 0;
  u8 region_hint = 0;
  Layout layout = Layout::scattered;
  u8 stride = 0;  // How far apart the addresses of neighbouring lanes are.
  bool is_store = false;
  bool is_late = false;  // It works on slots, and needs the flags of all the lanes first.
  // For a *gate*, one more than the number of its condition among the operands. See mask_uses.h.
  u8 gate = 0;
  // If late work only combines the lanes' flags, each lane may also do so for itself, by this
  // table.
  TruthTable on_flags = 0;

  // For work on slots. A copy of a mask may name its flags.
  [[nodiscard]] Operand source() const {
    return form == Fusion::Form::copy && flag_in ? Operand{.place = flag_in} : operands[0];
  }
  [[nodiscard]] Place result() const { return dst ? dst : flag_out; }

  [[nodiscard]] bool works_on_rows() const {
    return form == Fusion::Form::lanes || dst.file == Place::File::rows || is_store;
  }
  [[nodiscard]] bool is_contiguous() const {
    return form == Fusion::Form::contiguous_load || form == Fusion::Form::contiguous_store;
  }
  [[nodiscard]] bool needs_all_lanes() const {
    using enum Fusion::Form;
    return form == linear || form == bounded || form == uniform_load || is_contiguous();
  }
  [[nodiscard]] bool has_locator() const {
    using enum Fusion::Form;
    return form == in_flat || form == in_global || form == in_lds || form == in_scratch;
  }
  [[nodiscard]] bool may_reach_allocations() const {
    using enum Fusion::Form;
    return form == uniform_load || is_contiguous() || form == scalar_load || form == in_flat ||
           form == in_global;
  }
  // Whether each lane has an address of its own, in a row.
  [[nodiscard]] bool gathers() const {
    return form == Fusion::Form::pull || (has_locator() && operands[0].place);
  }

  // Whether its lanes cannot be taken more than one of the host's vectors at a time.
  [[nodiscard]] bool goes_by_vectors() const {
    return gathers() && layout != Layout::strided && layout != Layout::steady;
  }

  void for_each_read(auto visit) const {
    for (const Place place :
         {operands[0].place, operands[1].place, operands[2].place, uniform.place, flag_in}) {
      if (place) visit(place);
    }
  }
  void for_each_write(auto visit) const {
    for (const Place place : {dst, flag_out}) {
      if (place) visit(place);
    }
  }
};

constexpr Place exec_of(unsigned lane_count) { return slots(slot::exec, lane_count / 32); }

// The most operations of a segment that has the whole wave in one batch.
inline constexpr std::size_t most_in_one_batch = 48;

// How a segment lies among the steps, and how it ends.
struct Outline {
  Registers live = Registers::all();                    // At its end. It need not store the others.
  Registers live_in_inactive_lanes = Registers::all();  // It may store the others in every lane.
  u32 step_count = 0;
  u16 stretch_length = 0;  // Of the one that it begins, in segments.
  bool has_one_batch = false;
  u8 padding = 0;
  Place tested{};  // By its branch. A jump tests nothing, which counts as zero.
  bool ends_with_branch = false;
  bool branches_if_set = false;
  bool is_loop = false;  // The branch comes back to its start, if the same is known there.
  // Each aligned run of so many lanes is expected to be all active or all inactive. If that is the
  // whole wave, it is active.
  u8 exec_grain = 1;
};

// What a slot is expected to hold when the segment begins.
struct SteadySlot {
  u32 slot;
  u32 value;
};

// A segment, as the worker gets it.
struct Recipe {
  // The mangled names of an operation's semantic function, and of its guard. Each may be empty.
  using Names = std::array<std::string_view, 2>;

  Outline outline;
  std::vector<Operation> operations;
  std::vector<Names> functions;  // For each of those.
  std::vector<Pattern> patterns;
  std::vector<SteadySlot> steady_slots;
  // The rows whose old values the interpreter would read, and which are then stored to. If it may
  // fail after that, the code keeps the old values in the temporaries, in this order with no gaps.
  std::vector<Row> overwritten_inputs;
};

inline constexpr std::size_t most_packed_rows = 128;

// How the segments of a region hang together, and which registers go in and out.
struct RegionOutline {
  // For each segment, the one that follows if what it tests is zero, and if it is not. The exits
  // are numbered after the segments.
  std::vector<std::array<u16, 2>> ways;
  // In the order of NarrowGroup's arrays.
  std::vector<Row> rows_in;
  std::vector<Row> rows_out;
  std::vector<u16> slots_out;
  // The lanes of a packed row. They stay as they are if the worker falls back to AVX2.
  u8 packed_lanes = 0;
};

// For the code of one chain of segments, which is a Handler for the chain's first step. That of a
// region is called in the same way, but runs only the wave's NarrowGroup, and returns.
struct Request {
  struct Shape {
    HostSimd simd;
    u8 lane_count;
  };

  Shape shape{};
  RegionOutline region{};
  std::vector<Recipe> segments{};

  [[nodiscard]] bool is_region() const { return !region.ways.empty(); }
  [[nodiscard]] std::string encode() const;
  // It refers to the bytes.
  static Request decode(std::string_view bytes);
};

// Step::segment points to these.
struct Hooks {
  // Whether a load may read these bytes. It remembers their region under the hint.
  bool (*reach)(Wave*, u64 address, u32 bytes, u32 region_hint) [[clang::preserve_most]];
  Handler take_branch;
  // The code goes on with one of these, and the first step of a segment, when it gives up on that.
  // If it has *refused*, nothing has changed, but by the earlier rounds of a loop. If it has
  // *abandoned* the segment, rows and scratch have changed in active lanes. The interpreter will
  // write them again, once the overwritten inputs are back.
  Handler refused;
  Handler abandoned;
};

}  // namespace wavekiln::emu::jit
