#include "emu/exec/program.h"

#include "emu/exec/control_flow.h"
#include "emu/observer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Blocks run on past conditional branches, so a jump into the middle of one translates its tail
// again. Ending every block at these boundaries limits how much.
constexpr u32 block_boundary = 1024;

void raise(Wave& /*wave*/, const Step* step) { throw step->kept<Fault>(); }

Fault not_an_instruction(const Image& image, ByteView code) {
  if (code.empty()) {
    return {.rule = "illegal-instruction",
            .what = "ran past the end of the code",
            .fix = "end every path with s_endpgm"};
  }
  return {.rule = "illegal-instruction",
          .what = cat("reached an unknown opcode, ", hex(load<u32>(code.data())),
                      ", which is no instruction of ", image.processor().name),
          .fix = "look for a missing s_endpgm, data among the code, or code for another processor"};
}

}  // namespace

const Step* Program::steps_at(u64 pc, Mode mode) {
  const u64 address = pc - settings_.image_base;
  if (address > UINT32_MAX) return nullptr;
  const Key key(address, mode.bits);
  std::atomic<const Block*>& recent = recent_[(address / 4 + mode.bits) % recent_.size()];
  const Block* block = recent.load(std::memory_order_acquire);
  if (block != nullptr && block->first == key) return block->second.steps.data();

  if (image_.code_at(address).empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = blocks_.try_emplace(key);
  if (is_new) entry->second = translate(address, mode.as_meant_by(*settings_.processor));
  recent.store(&*entry, std::memory_order_release);
  return entry->second.steps.data();
}

Translation Program::translate(u32 address, Mode mode) {
  Translation translation;
  const u32 end = align_up(address + 1, block_boundary);
  try {
    while (true) {
      const auto instruction = image_.decode(address, settings_.is_wave32);
      if (!instruction) throw not_an_instruction(image_, image_.code_at(address));
      Emitter emitter(settings_, mode, address, *instruction, translation);
      const Lowering* lowering = find_lowering(instruction->mnemonic);
      if (lowering == nullptr) emitter.unsupported();
      if (mode.skips_vector_instructions()) emitter.unsupported("in the VSKIP mode");
      emitter.is_observed() ? settings_.observer->lower(emitter, *lowering) : (*lowering)(emitter);
      if (emitter.ends_block()) break;

      address += instruction->size;
      if (address >= end && !image_.code_at(address).empty()) {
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
