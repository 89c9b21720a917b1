#include "emu/exec/program.h"

#include "emu/exec/control_flow.h"
#include "emu/observer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Blocks run on past conditional branches, so a jump into the middle of one translates its tail
// again. Ending every block at these boundaries limits how much.
constexpr u32 block_boundary = 1024;
// For different progressions. Most loops settle after their first round.
constexpr int most_versions = 3;

void raise(Wave& /*wave*/, const Step* step) { throw step->kept<Fault>(); }

Fault not_an_instruction(const Processor& processor, ByteView code) {
  if (code.empty()) {
    return {.rule = "illegal-instruction",
            .what = "ran past the end of the code",
            .fix = "end every path with s_endpgm"};
  }
  return {.rule = "illegal-instruction",
          .what = cat("reached an unknown opcode, ", hex(load<u32>(code.data())),
                      ", which is no instruction of ", processor.name),
          .fix = "look for a missing s_endpgm, data among the code, or code for another processor"};
}

}  // namespace

const Step* Program::steps_at(u64 pc, Mode mode, const Progressions* known) {
  const std::optional<u32> found = code_.address_at(pc);
  if (!found) return nullptr;
  const u32 address = *found;
  std::atomic<const Block*>& recent = recent_[(address / 4 + mode.bits) % recent_.size()];
  const Block* block = known == nullptr ? recent.load(std::memory_order_acquire) : nullptr;
  if (block != nullptr && block->first.address == address && block->first.mode == mode.bits)
    return block->second.steps.data();

  block = &find_or_translate({address, mode.bits, known != nullptr ? *known : Progressions{}});
  if (known == nullptr) recent.store(block, std::memory_order_release);
  return block->second.steps.data();
}

const Program::Block& Program::find_or_translate(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto [block, is_new] = blocks_.try_emplace(key);
  if (!is_new) return *block;
  settings_.code_base = code_.base_of(key.address);
  const Mode mode = Mode{key.mode}.as_meant_by(*settings_.processor);
  const auto versions =
      std::distance(blocks_.lower_bound({key.address}), blocks_.lower_bound({key.address + 1}));
  if (key.known.known == 0 || versions <= most_versions) {
    block->second = translate(key.address, mode, key.known);
    note_written(block->second.written);
    return *block;
  }
  const isa::Instruction none;
  block->second.known = key.known;
  Emitter emitter(settings_, mode, key.address, none, block->second);
  emit_retreat(emitter);
  return *block;
}

void Program::lower(Emitter& emitter) const {
  const Lowering* lowering = find_lowering_(emitter.instruction().mnemonic);
  if (lowering == nullptr) emitter.unsupported();
  const auto first_step = std::ssize(emitter.translation().steps);
  emitter.is_observed() ? settings_.observer->lower(emitter, *lowering) : (*lowering)(emitter);
  settle_progressions(emitter, first_step);
}

Translation Program::translate(u32 address, Mode mode, const Progressions& known) {
  Translation translation{.known = known};
  const u32 end = align_up(address + 1, block_boundary);
  try {
    while (true) {
      const auto instruction = code_.decode(address);
      if (!instruction) throw not_an_instruction(*settings_.processor, code_.code_at(address));
      Emitter emitter(settings_, mode, address, *instruction, translation);
      if (!mode.skips_vector_instructions() || instruction->mnemonic.starts_with("s_"))
        lower(emitter);
      if (emitter.ends_block()) break;

      address += instruction->size;
      if (address >= end && !code_.code_at(address).empty()) {
        emit_jump(emitter, emitter.next_pc());
        break;
      }
    }
  } catch (Fault& fault) {
    fault.address = address;
    std::erase_if(translation.steps, [&](const Step& step) { return step.address == address; });
    const isa::Instruction none;
    Emitter emitter(settings_, mode, address, none, translation);
    emitter.emit(raise, {.scalar = {{{}, emitter.keep(fault)}}});
  }
  return translation;
}

}  // namespace wavekiln::emu
