// What the emulator asks of the JIT's worker, and how the code that it gets is called.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emu/interpreter/handler.h"

namespace wavekiln::emu::jit {

// Rows, slots, or if it has no place a constant.
struct Operand {
  u64 constant = 0;
  Place place{};
  u32 padding = 0;
};

// A micro-op, with no pointer in it. Equal ones have the same bytes.
struct Operation {
  std::array<Operand, 3> operands{};
  Operand uniform{};  // For a load, the base of its address.
  Place dst{};
  Place flag_in{};
  Place flag_out{};
  i32 offset = 0;  // Of a load. For `spread` the stride, and on the first lane the span.
  u32 passed_bits = 0;
  Fusion::Form form = Fusion::Form::none;
  u8 detail = 0;
  u8 bytes = 0;
  u8 region_hint = 0;
  bool is_late = false;  // It works on slots, and needs the flags of all the lanes first.
  std::array<u8, 7> padding{};

  [[nodiscard]] bool works_on_rows() const {
    return form == Fusion::Form::lanes || dst.file == Place::File::rows;
  }
  [[nodiscard]] bool follows_progression() const {
    return form >= Fusion::Form::linear && form <= Fusion::Form::contiguous_load;
  }

  void for_each_read(auto visit) const {
    for (const Place place :
         {operands[0].place, operands[1].place, operands[2].place, uniform.place, flag_in}) {
      if (place) visit(place);
    }
  }
};

struct Request {
  struct Shape {
    HostSimd simd;
    u8 lane_count;
    bool is_all_active;
    // For a whole loop, the slots that its branch tests, and which answer takes it round again.
    bool repeats_if_set;
    Place repeats_on;
  };

  Shape shape{};
  std::vector<Operation> operations;
  std::vector<std::string_view> functions;  // For each of those. Empty if it has none.

  [[nodiscard]] std::string encode() const;
  // It refers to the bytes.
  static Request decode(std::string_view bytes);
};

// The rows whose old values the operations read, and which they then overwrite. If it may fail
// after that, the code keeps the old values in the temporaries, in this order.
std::vector<Row> overwritten_inputs(std::span<const Operation> operations);

enum class Ending : u32 {
  done,
  refused,  // Nothing has changed, but by the earlier rounds of a loop.
  // Only rows have changed, in active lanes. The interpreter will write them again, once the
  // overwritten inputs are back.
  abandoned,
};

// Whether a load may read these bytes. It remembers their region under the hint.
using Reach = bool (*)(Wave*, u64 address, u32 bytes, u32 region_hint);
using Code = Ending (*)(RegisterFile*, WaveMemory*, Wave*, Reach, i32* branches_left);

}  // namespace wavekiln::emu::jit
