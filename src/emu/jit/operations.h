// From micro-ops to the operations that the JIT's code is made of.
#pragma once

#include "emu/ir/block.h"
#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// Micro-ops that are fused together or not at all, since their temporaries get no rows.
using Unit = std::span<const MicroOp>;

struct Fused {
  Operation operation;
  const Fusion* fusion;
};

class Converter {
 public:
  explicit Converter(unsigned lane_count) : lane_count_(lane_count) {}

  // Says whether the JIT can do all of the unit. A branch gives no operation.
  bool convert(const Lowered& lowered, Unit unit);
  // Of the last unit.
  [[nodiscard]] std::span<const Fused> operations() const { return found_; }

 private:
  Operation& add(const Operation& operation, const Fusion& fusion);
  void convert_on_exec(const MicroOp& op);
  bool convert_from_one_lane(Unit unit, u32 address);

  unsigned lane_count_;
  std::vector<Fused> found_;
};

}  // namespace wavekiln::emu::jit
