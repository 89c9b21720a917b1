// A mask is a piece whose elements each have all of their bits set, or none.
#pragma once

#include "emu/codegen/pieces.h"

namespace wavekiln::emu::jit {

// Of dwords, or for quads of their size.
llvm::Value* mask_where(Builder& builder, llvm::CmpInst::Predicate predicate, llvm::Value* a,
                        llvm::Value* b);
// For a mask that logic is to be done on. LLVM would otherwise do that before extending the bits.
llvm::Value* fenced(Builder& builder, llvm::Value* mask);
// By AND, OR or XOR. A NOT is put off, in the hope that the mask's user can do without it.
llvm::Value* combined(Builder& builder, llvm::Instruction::BinaryOps opcode, llvm::Value* a,
                      llvm::Value* b);
llvm::Value* chosen(Builder& builder, llvm::Value* mask, llvm::Value* if_set,
                    llvm::Value* if_clear);

// Between strands and an integer with a bit for each lane.
Pieces masks_from_bits(Builder& builder, llvm::Value* bits);
llvm::Value* bits_from_masks(Builder& builder, const Pieces& masks, llvm::Type* type);

}  // namespace wavekiln::emu::jit
