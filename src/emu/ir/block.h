// A *block* is a run of instructions that is entered at the top. It goes on past conditional
// branches, and its last micro-op is one that control never passes.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "emu/ir/micro_op.h"
#include "emu/ir/mode.h"

namespace wavekiln::emu {

// How many vector registers of each kind a descriptor grants. The AGPRs' rows follow the VGPRs'.
// From CDNA 2 on that is so on a card too, where a VGPR past the last is therefore an AGPR.
struct Grant {
  unsigned vgprs = 0;
  unsigned agprs = 0;

  [[nodiscard]] unsigned rows() const { return vgprs + agprs; }
};

// What is the same for all the code that one kernel runs.
struct KernelTraits {
  const Processor* processor = nullptr;
  Grant registers;
  bool is_wave32 = false;
  bool has_sram_ecc = false;
  unsigned named_barriers = 0;

  [[nodiscard]] unsigned lane_count() const { return is_wave32 ? 32 : 64; }
};

// Owns what MicroOp::data points to.
class Keepsakes {
 public:
  template <class T>
  const T* keep(T value) {
    const auto copy = std::make_shared<const T>(std::move(value));
    kept_.push_back(copy);
    return copy.get();
  }

 private:
  std::vector<std::shared_ptr<const void>> kept_;
};

// The micro-ops of one instruction.
struct Lowered {
  u32 address = 0;  // In the kernel's CodeMap, which is what messages go by.
  u64 pc = 0;       // The device address.
  // Empty for micro-ops that end a block and belong to no instruction.
  std::optional<isa::Instruction> instruction{};
  std::vector<MicroOp> ops{};
  Label label_count = 0;

  Label new_label() { return ++label_count; }
};

struct Block {
  KernelTraits kernel;
  Mode mode;  // The value of the MODE register that it is made for. Only the banks change in it.
  std::deque<Lowered> instructions{};
  Keepsakes data{};
};

}  // namespace wavekiln::emu
