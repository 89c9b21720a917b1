// AVX2 has no vectors of bits, and LLVM makes poor code for them: it packs them into halves or
// bytes, builds them lane by lane, and uses masked stores, which some hosts take twenty cycles for.
// It also crosses the halves of a register whenever 32-bit lanes meet 64-bit ones. So this last
// pass rewrites the vectors into the forms of pieces.h, which leave it no choice.
#pragma once

#include <llvm/IR/Function.h>

namespace wavekiln::emu::jit {

void fit_to_avx2(llvm::Function& function);

}  // namespace wavekiln::emu::jit
