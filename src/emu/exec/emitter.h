// What translating one instruction has to work with: the instruction, the mode, operand lookup,
// temporaries, and the list of steps so far.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "emu/exec/fault.h"
#include "emu/exec/handler.h"
#include "emu/exec/signature.h"
#include "isa/instruction.h"
#include "target/processor.h"

namespace wavekiln::emu {

using isa::Field;

// How many vector registers of each kind a descriptor grants. The AGPRs' rows follow the VGPRs'.
struct Grant {
  unsigned vgprs = 0;
  unsigned agprs = 0;

  [[nodiscard]] unsigned rows() const { return vgprs + agprs; }
};

struct TranslationSettings {
  const Processor* processor = nullptr;
  HostSimd simd = HostSimd::baseline;
  u64 image_base = 0;
  Grant registers;
};

class Emitter {
 public:
  Emitter(const TranslationSettings& settings, Mode mode, u32 address,
          const isa::Instruction& instruction, std::vector<Step>& steps)
      : settings_(settings),
        mode_(mode),
        address_(address),
        instruction_(instruction),
        steps_(steps) {}

  [[nodiscard]] const isa::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] const Processor& processor() const { return *settings_.processor; }
  [[nodiscard]] unsigned granted_vgprs() const { return settings_.registers.vgprs; }
  // The device address of the following instruction.
  [[nodiscard]] u64 next_pc() const { return settings_.image_base + address_ + instruction_.size; }

  [[nodiscard]] bool has(auto field) const { return instruction_.has(field); }
  [[nodiscard]] u32 bits(Field field) const { return instruction_.bits(field); }
  // An AGPR counts as one. Which instructions may name one is the decoder's business.
  [[nodiscard]] bool is_vgpr(Field field) const {
    const isa::Operand::Kind kind = instruction_[field].kind;
    return kind == isa::Operand::Kind::vgpr || kind == isa::Operand::Kind::agpr;
  }

  // These throw a Fault if the operand is of another kind, or out of range.
  [[nodiscard]] Row vgpr(Field field, unsigned count = 1) const;
  [[nodiscard]] u16 sgpr(Field field, unsigned count = 1) const;
  // Zero if the field is absent.
  Scalar scalar(Field field, ValueType type);

  Row temporary(unsigned count = 1);
  void emit(Handler handler, Step step = {});
  void emit(const Handlers& handlers, const Step& step) {
    emit(handlers[static_cast<u8>(settings_.simd)], step);
  }

  // Control never falls through to the next instruction.
  void end_block() { ends_block_ = true; }
  [[nodiscard]] bool ends_block() const { return ends_block_; }

  // `form` completes the mnemonic, as in "with the gds bit".
  [[noreturn]] void unsupported(std::string_view form = "") const;
  [[noreturn]] void illegal(std::string_view reason) const;

 private:
  const TranslationSettings& settings_;
  Mode mode_;
  u32 address_;
  const isa::Instruction& instruction_;
  std::vector<Step>& steps_;
  Row next_temporary_ = row::first_temporary;
  bool ends_block_ = false;
};

// Emits the steps of one mnemonic, in whichever encoding it comes.
using Lowering = std::function<void(Emitter&)>;
using OpcodeTable = std::unordered_map<std::string, Lowering>;

}  // namespace wavekiln::emu
