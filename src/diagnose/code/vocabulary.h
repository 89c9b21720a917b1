// What the rules need to know of an instruction. Real code repeats a small vocabulary, so each
// distinct instruction is decoded and classified once.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Allocator.h>

#include <span>

#include "diagnose/code/kinds.h"
#include "isa/alu_wait.h"
#include "isa/banks.h"
#include "isa/counters.h"
#include "isa/effects.h"

namespace wavekiln::code {

using isa::Flow;

struct Op {
  const std::byte* bytes = nullptr;
  std::span<const isa::Registers> reads;
  std::span<const isa::Registers> writes;
  Kinds kinds = 0;
  std::uint32_t immediate = 0;                            // The 16-bit one, or an offset in memory.
  std::array<std::optional<std::uint32_t>, 3> constants;  // For each source that is one.
  std::optional<isa::Operation> operation;
  std::optional<isa::Wait> wait;
  isa::Opcode opcode = isa::Opcode::none;
  Flow flow = Flow::illegal;
  std::uint8_t words = 1;
  std::uint8_t passes = 0;  // Of a matrix instruction.
  isa::Banks banks = 0;     // In which its VGPRs are taken to be.
  std::optional<isa::Banks> new_banks{};
  bool merges = false;  // As in isa::Effects.

  [[nodiscard]] const isa::OpcodeInfo& info() const { return isa::info_of(opcode); }
  [[nodiscard]] bool is(Kinds any_of) const { return (kinds & any_of) != 0; }
  [[nodiscard]] int wait_states() const {
    return is(kind::nop) ? static_cast<int>(immediate % 16) + 1 : 1;
  }
  // The registers that it reads in that role, or null.
  [[nodiscard]] const isa::Registers* source(isa::Field field) const;
  [[nodiscard]] isa::AluWait alu_wait() const {
    return opcode == isa::Opcode::s_waitcnt_depctr ? isa::AluWait::from(immediate) : isa::AluWait();
  }
};

class Vocabulary {
 public:
  Vocabulary(const Processor& processor, bool is_wave32);

  // `code` has at least four bytes, and outlives the vocabulary.
  const Op& look_up(ByteView code);
  const Op& in_banks(const Op* op, isa::Banks banks);
  std::string text_of(const Op& op);

  [[nodiscard]] const Processor& processor() const { return decoder_.processor(); }

 private:
  const Op& describe(ByteView code, isa::Banks banks = 0);
  isa::Decoder& wave32_decoder();
  std::span<const isa::Registers> keep(const isa::RegisterList& list);

  isa::Decoder decoder_;
  std::optional<isa::Decoder> wave32_decoder_;
  llvm::BumpPtrAllocator arena_;
  // By the first word and, for those that have one, the second.
  llvm::DenseMap<std::uint64_t, const Op*> short_ops_;
  llvm::DenseMap<std::uint64_t, const Op*> long_ops_;
  llvm::DenseMap<std::pair<const std::byte*, unsigned>, const Op*> banked_ops_;
};

}  // namespace wavekiln::code
