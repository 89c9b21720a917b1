// A *micro-op* is a primitive with its operands. An instruction is lowered to a few of them:
//
//   v_add_f32 v0, |v1|, s2      t0 = clear_and_flip v1, 0x80000000
//                               t1 = broadcast s2
//                               v0 = add t0, t1
//
// Every register that a micro-op touches is among its operands or in its primitive's behaviour.
#pragma once

#include "emu/ir/place.h"
#include "emu/ir/primitive.h"

namespace wavekiln::emu {

struct FirstLaneFunction;
struct Shortcuts;

// Numbered from 1 within an instruction.
using Label = u8;

struct MicroOp {
  const Primitive* primitive = nullptr;

  // A row keeps its old value in the lanes that are not active.
  Place dst{};
  std::array<Place, 3> src{};
  std::array<Scalar, 2> scalar{};
  Place flag_in{};  // Slots with a bit for each lane, such as a carry.
  Place flag_out{};
  bool obeys_exec = true;  // A temporary may be written in every lane.

  // Of a memory access. The first is also for any other small number.
  i32 offset = 0;
  u8 bytes = 0;  // For each lane.
  bool is_store = false;

  Label label = 0;             // Where it may skip to, or which label it is.
  const void* data = nullptr;  // Of a type that the primitive knows. See Keepsakes.

  // Faster forms, which the passes may choose.
  const FirstLaneFunction* on_first_lane = nullptr;
  const Shortcuts* shortcuts = nullptr;

  [[nodiscard]] const Behaviour& behaviour() const { return primitive->behaviour; }
  [[nodiscard]] bool is(OpKind kind) const { return behaviour().kind == kind; }
  [[nodiscard]] bool ends_block() const { return behaviour().kind >= OpKind::jump; }
  [[nodiscard]] bool reads(State any_of) const { return (behaviour().reads & any_of) != 0; }
  [[nodiscard]] bool writes(State any_of) const { return (behaviour().writes & any_of) != 0; }

  void for_each_read(auto visit) const {
    for (const Place place : {src[0], src[1], src[2], flag_in}) {
      if (place) visit(place);
    }
    for (const Scalar& operand : scalar) {
      if (!operand.is_constant()) visit(slots(operand.slot, operand.dwords));
    }
  }

  void for_each_write(auto visit) const {
    for (const Place place : {dst, flag_out}) {
      if (place) visit(place);
    }
  }
};

// The operands, with this primitive.
inline MicroOp applying(const Primitive& primitive, MicroOp operands = {}) {
  operands.primitive = &primitive;
  return operands;
}

}  // namespace wavekiln::emu
