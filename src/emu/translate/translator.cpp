#include "emu/translate/translator.h"

#include <cstdio>

#include "emu/interpreter/control_flow.h"
#include "emu/interpreter/deoptimise.h"
#include "emu/ir/printer.h"
#include "emu/ir/verifier.h"
#include "emu/jit/find_segments.h"
#include "emu/ops/ops.h"
#include "emu/passes/lockstep.h"
#include "emu/passes/progressions.h"
#include "emu/passes/shortcuts.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Blocks run on past conditional branches, so a jump into the middle of one translates its tail
// again. Ending every block soon after one of these boundaries limits how much. It goes on to the
// next branch if that is near, since the JIT's code has to store its values where a block ends.
constexpr u32 block_boundary = 1024;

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

void end_with(Block& block, u32 address, const MicroOp& op) {
  block.instructions.push_back({.address = address, .ops = {op}});
}

void end_with(Block& block, const Fault& fault) {
  end_with(block, fault.address, applying(raise_fault, {.data = block.data.keep(fault)}));
}

// An instruction that cannot run becomes a micro-op that says so, since it may never be reached.
void lower_block(Block& block, const CodeMap& code, u32 address) {
  const u64 base = code.base_of(address);
  const u32 end = align_up(address + 1, block_boundary);
  const Processor& processor = *block.kernel.processor;
  isa::Banks banks = block.mode.banks(processor);
  try {
    while (true) {
      Lowered lowered{address, base + address, code.decode(address)};
      if (!lowered.instruction) throw not_an_instruction(processor, code.code_at(address));
      isa::Instruction& instruction = *lowered.instruction;
      isa::select_banks(instruction, banks);
      banks = isa::banks_set_by(instruction, processor).value_or(banks);
      const u32 next = address + instruction.size;
      const bool is_branch = instruction.info().flow == isa::Flow::conditional_branch;

      if (!block.mode.skips_vector_instructions() || !instruction.info().is_per_lane()) {
        lower(Emitter(block, lowered, instruction));
        const auto& ops = block.instructions.emplace_back(std::move(lowered)).ops;
        if (!ops.empty() && ops.back().ends_block()) return;
      }
      if (next >= end + (is_branch ? 0 : block_boundary) && !code.code_at(next).empty())
        return end_with(block, address, applying(jump, {.scalar = {constant(base + next)}}));
      address = next;
    }
  } catch (Fault& fault) {
    fault.address = address;
    end_with(block, fault);
  }
}

void inspect(Block& block, const CodeMap& code, Inspection inspection) {
  if (inspection == Inspection::print) {
    const std::string text = to_string(block, [&](u32 address) { return code.describe(address); });
    std::fprintf(stderr, "%s\n", text.c_str());
  }
  const auto violation = verify(block);
  if (!violation) return;
  block.instructions.clear();
  end_with(block, {.rule = "internal-error",
                   .what = "was translated wrongly by the emulator: " + violation->rule,
                   .fix = "report this, with the instruction",
                   .address = violation->address});
}

void print_region(const jit::Area& area, const CodeMap& code) {
  std::string text = cat("A region of ", area.inside.size(), " instructions begins at ",
                         code.describe(area.inside.front()->address), '\n');
  for (const jit::Node* exit : area.exits)
    text += cat("    and ends at ", code.describe(exit->address), '\n');
  std::fprintf(stderr, "%s\n", text.c_str());
}

}  // namespace

std::unique_ptr<jit::Regions> Translator::regions_for(BlockSource& blocks) const {
  if (compiler == nullptr || add_probes) return nullptr;
  jit::Regions::Inspector inspector;
  if (inspection == Inspection::print)
    inspector = [map = code](const jit::Area& area) { print_region(area, *map); };
  return std::make_unique<jit::Regions>(*compiler, blocks, kernel.lane_count(), inspector);
}

Block Translator::lowered(u32 address, Mode mode) const {
  Block block{kernel, mode};
  lower_block(block, *code, address);
  return block;
}

Block Translator::translate(u32 address, Mode mode, const Progressions& known,
                            jit::Regions* regions) const {
  Block block = lowered(address, mode);
  keep_waves_in_step(block);
  if (add_probes) add_probes(block);
  follow_progressions(block, known);
  add_shortcuts(block);
  if (regions != nullptr) jit::find_segments(block, known, *regions);
  if (inspection != Inspection::none) inspect(block, *code, inspection);
  return block;
}

Block Translator::deoptimising(u32 address, Mode mode, const Progressions& known) const {
  Block block{kernel, mode};
  const Deoptimisation plan{known, code->base_of(address) + address};
  end_with(block, address, applying(always_deoptimise, {.data = block.data.keep(plan)}));
  return block;
}

}  // namespace wavekiln::emu
