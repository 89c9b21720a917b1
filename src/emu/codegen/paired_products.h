// A dot product multiplies small fields of dwords, which LLVM takes out one by one. The host can
// take two that are 16 bits apart at once, multiply them by two others, and add the products.
#pragma once

#include <llvm/IR/Function.h>

#include "emu/interpreter/handler.h"

namespace wavekiln::emu::jit {

// It changes only sums that fill one of the host's vectors.
void pair_products(llvm::Function& function, HostSimd simd);

}  // namespace wavekiln::emu::jit
