#include "emu/codegen/when_needed.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

void move_to_end(Value* value, SmallPtrSetImpl<Value*>& unmoved) {
  if (!unmoved.erase(value)) return;
  auto* instruction = cast<Instruction>(value);
  for (Value* operand : instruction->operands()) move_to_end(operand, unmoved);
  instruction->moveBefore(*instruction->getParent(), instruction->getParent()->end());
}

}  // namespace

void compute_when_needed(BasicBlock& block, const MovableLoads& loads) {
  const auto all = to_vector(make_pointer_range(make_range(block.getFirstNonPHIIt(), block.end())));
  SmallPtrSet<Value*, 32> unmoved(all.begin(), all.end());
  DenseMap<Value*, Value*> load_before;
  for (const auto [load, store] : loads) load_before[store] = load;
  for (Instruction* instruction : all) {
    if (!instruction->mayReadOrWriteMemory() || loads.contains(instruction)) continue;
    move_to_end(load_before.lookup(instruction), unmoved);
    move_to_end(instruction, unmoved);
  }
  for (Instruction* instruction : all) move_to_end(instruction, unmoved);
}

std::size_t work_needed_for(ArrayRef<Value*> values, BasicBlock& block) {
  SmallPtrSet<const Value*, 32> needed(values.begin(), values.end());
  std::size_t count = 0;
  for (const Instruction& instruction : reverse(block)) {
    if (!needed.contains(&instruction) && !instruction.mayHaveSideEffects()) continue;
    needed.insert_range(instruction.operand_values());
    count += llvm::isa<BitCastInst, GetElementPtrInst>(instruction) ? 0 : 1;
  }
  return count;
}

}  // namespace wavekiln::emu::jit
