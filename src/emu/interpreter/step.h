// A *step* is a micro-op as the interpreter runs it: a *handler*, which is the host's code for its
// primitive, and its operands. A handler does its work and then jumps straight into the handler of
// the next step, so there is no dispatch loop.
#pragma once

#include <array>
#include <atomic>

#include "emu/ir/place.h"
#include "emu/ir/primitive.h"

namespace wavekiln::emu {

// The fields are those of MicroOp, with each place reduced to its first row or slot.
struct Step {
  // The JIT replaces the handler of a step that begins one of its segments, while waves run.
  mutable Handler run = nullptr;
  mutable void* segment = nullptr;
  std::array<Scalar, 2> scalar{};
  const void* data = nullptr;
  // Its label's step. For a branch, the first of another block, once the branch has been taken.
  mutable const Step* target = nullptr;
  u32 address = 0;  // Of the machine instruction, in the CodeMap.
  i32 offset = 0;
  u16 dst = 0;
  std::array<u16, 3> src{};
  u16 flag_in = slot::zero;
  u16 flag_out = slot::discard;
  u8 bytes = 0;
  u8 region_hint = 0;  // Which of the wave's remembered regions to try first.
  bool is_store = false;
  bool obeys_exec = true;

  [[nodiscard]] const Step* next() const { return this + 1; }
  [[nodiscard]] Handler handler() const {
    return std::atomic_ref(run).load(std::memory_order_acquire);
  }

  template <class T>
  [[nodiscard]] const T& data_as() const {
    return *static_cast<const T*>(data);
  }
};

}  // namespace wavekiln::emu
