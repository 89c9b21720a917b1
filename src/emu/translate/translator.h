// From machine code to steps, one block at a time:
//
//   decode -> lower -> lockstep -> probes -> progressions -> shortcuts -> segments -> steps
#pragma once

#include <functional>

#include "emu/interpreter/steps.h"
#include "emu/ir/progressions.h"
#include "emu/jit/regions.h"
#include "emu/loader/code_map.h"

namespace wavekiln::emu {

// What is done with each block's micro-ops besides running them. Printing includes verifying.
enum class Inspection : u8 { none, verify, print };

struct Translator {
  KernelTraits kernel;
  CodeMap* code = nullptr;
  HostSimd simd = HostSimd::baseline;
  Inspection inspection = Inspection::none;
  jit::Compiler* compiler = nullptr;         // Null if everything is to be interpreted.
  std::function<void(Block&)> add_probes{};  // An observer's pass.

  // The block at an address of the code map, for a wave of which this much is known. The regions
  // are null if it is to be interpreted.
  [[nodiscard]] Block translate(u32 address, Mode mode, const Progressions& known,
                                jit::Regions* regions) const;

  // For one kernel. Null if everything is to be interpreted.
  [[nodiscard]] std::unique_ptr<jit::Regions> regions_for(BlockSource& blocks) const;

  // A block before any pass.
  [[nodiscard]] Block lowered(u32 address, Mode mode) const;

  // Stands in for a block. It writes the rows, and goes to the one that assumes nothing.
  [[nodiscard]] Block deoptimising(u32 address, Mode mode, const Progressions& known) const;
};

}  // namespace wavekiln::emu
