// Arithmetic on vectors of 64-bit integers that are at hand as their low and high dwords.
#pragma once

#include "emu/codegen/pieces.h"

namespace wavekiln::emu::jit {

PieceTable::Forms shifted(Builder& builder, PieceTable& table, llvm::Instruction::BinaryOps opcode,
                          llvm::Value* vector, u64 places);
// It adds or subtracts.
PieceTable::Forms summed(Builder& builder, PieceTable& table, llvm::Instruction::BinaryOps opcode,
                         llvm::Value* a, llvm::Value* b);
// As quads. There are none unless both factors are known to fit a dword.
Pieces product_of_dwords(Builder& builder, PieceTable& table, llvm::Value* a, llvm::Value* b);
// As masks.
Pieces compared(Builder& builder, PieceTable& table, llvm::CmpInst::Predicate predicate,
                llvm::Value* a, llvm::Value* b);

}  // namespace wavekiln::emu::jit
