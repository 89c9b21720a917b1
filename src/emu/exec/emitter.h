// What translating one instruction has to work with: the instruction, the mode, operand lookup,
// temporaries, and the list of steps so far.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "emu/exec/fault.h"
#include "emu/exec/handler.h"
#include "emu/exec/progressions.h"
#include "emu/exec/signature.h"
#include "isa/instruction.h"
#include "target/processor.h"

namespace wavekiln::emu {

using isa::Field;
using isa::modifier_fields;
using isa::source_fields;

// How many vector registers of each kind a descriptor grants. The AGPRs' rows follow the VGPRs'.
// From CDNA 2 on that is so on a card too, where a VGPR past the last is therefore an AGPR.
struct Grant {
  unsigned vgprs = 0;
  unsigned agprs = 0;

  [[nodiscard]] unsigned rows() const { return vgprs + agprs; }
};

class CodeMap;
class KernelObserver;

struct TranslationSettings {
  const Processor* processor = nullptr;
  HostSimd simd = HostSimd::baseline;
  CodeMap* code = nullptr;
  u64 code_base = 0;  // Of the block that is being translated. See CodeMap::base_of.
  Grant registers;
  bool is_wave32 = false;
  bool has_sram_ecc = false;
  KernelObserver* observer = nullptr;
};

struct Translation {
  std::vector<Step> steps;
  std::vector<std::shared_ptr<const void>> kept;  // What they point to.
  Progressions known;
  RowUse use;
  VgprSet written = 0;            // The rows that its steps may write.
  LdsUse lds_use = LdsUse::none;  // The wave's after the steps so far, if they have set it.
};

class Emitter;

// Emits the steps of one mnemonic, in whichever encoding it comes.
using Lowering = std::function<void(Emitter&)>;
using OpcodeTable = std::unordered_map<std::string, Lowering>;

class Emitter {
 public:
  Emitter(const TranslationSettings& settings, Mode mode, u32 address,
          const isa::Instruction& instruction, Translation& translation)
      : settings_(settings),
        mode_(mode),
        address_(address),
        instruction_(instruction),
        translation_(translation) {}

  [[nodiscard]] const isa::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] const Processor& processor() const { return *settings_.processor; }
  [[nodiscard]] bool is_wave32() const { return settings_.is_wave32; }
  [[nodiscard]] unsigned lane_count() const { return is_wave32() ? 32 : 64; }
  [[nodiscard]] HostSimd simd() const { return settings_.simd; }
  [[nodiscard]] bool is_observed() const { return settings_.observer != nullptr; }
  // Error correction covers a whole register, so a load into one half then zeroes the other.
  [[nodiscard]] bool loads_keep_other_half() const { return !settings_.has_sram_ecc; }
  [[nodiscard]] const Grant& registers() const { return settings_.registers; }
  [[nodiscard]] const CodeMap& code() const { return *settings_.code; }
  // The instruction's address in that map.
  [[nodiscard]] u32 address() const { return address_; }
  // Its device address, and that of the following one.
  [[nodiscard]] u64 pc() const { return settings_.code_base + address_; }
  [[nodiscard]] u64 next_pc() const { return pc() + instruction_.size; }
  [[nodiscard]] Translation& translation() const { return translation_; }
  // A part of an instruction could not retreat, since other parts may be done already.
  [[nodiscard]] bool follows_progressions() const {
    return translation_.known.known != 0 && !is_part_;
  }

  [[nodiscard]] bool has(auto field) const { return instruction_.has(field); }
  [[nodiscard]] u32 bits(Field field) const { return instruction_.bits(field); }
  // `bit` is one of isa::modifier.
  [[nodiscard]] bool has_modifier(unsigned source, unsigned bit) const {
    return (bits(modifier_fields[source]) & bit) != 0;
  }
  // An AGPR counts as one. Which instructions may name one is the decoder's business.
  [[nodiscard]] bool is_vgpr(Field field) const {
    const isa::Operand::Kind kind = instruction_[field].kind;
    return kind == isa::Operand::Kind::vgpr || kind == isa::Operand::Kind::agpr;
  }

  // These throw a Fault if the operand is of another kind, or out of range.
  [[nodiscard]] Row vgpr(Field field, unsigned count = 1) const;
  // The same for rows that are only read, and for those that will not be touched.
  [[nodiscard]] Row source_vgpr(Field field, unsigned count = 1) const;
  [[nodiscard]] Row row_of(Field field, unsigned count = 1) const;
  // For an instruction that may touch any VGPR.
  void use_all_vgprs() const;
  // The row after the last that a vector operand of this one's kind can reach.
  [[nodiscard]] Row end_of_file(Field field) const;
  // These two differ only for the null register.
  [[nodiscard]] u16 sgpr(Field field, unsigned count = 1) const;
  [[nodiscard]] u16 source_sgpr(Field field, unsigned count = 1) const;
  // Zero if the field is absent.
  Scalar scalar(Field field, ValueType type);

  Row temporary(unsigned count = 1);
  void emit(Handler handler, Step step = {});
  void emit(const Handlers& handlers, const Step& step) { emit(for_host(handlers, simd()), step); }
  // For work that is too rare to be worth a handler.
  void emit_call(std::function<void(Wave&)> call);
  // What emit would append.
  [[nodiscard]] Step completed(Handler handler, Step step) const;
  // The same two for a step that fills in Wave::access, which an observer may want to see.
  // A load or store has to be the very next step.
  Step locator(Handler handler, const Step& step);
  void emit_locator(Handler handler, const Step& step);
  void emit_locator(const Handlers& handlers, const Step& step) {
    emit_locator(for_host(handlers, simd()), step);
  }
  // Takes the last step back if it is of one of these handlers.
  std::optional<Step> take_last_if(std::initializer_list<Handlers> any_of);
  // Lowers another instruction, or this one in another mode, as a part of this one.
  void emit_part(const Lowering& lowering, const isa::Instruction& instruction, Mode mode);

  // The address of a copy that lives as long as the steps. See Step::kept.
  template <class T>
  Scalar keep(T value) {
    return {
        address_of(translation_.kept.emplace_back(std::make_shared<T>(std::move(value))).get())};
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
  Translation& translation_;
  Row next_temporary_ = row::first_temporary;
  bool is_part_ = false;
  bool ends_block_ = false;
};

}  // namespace wavekiln::emu
