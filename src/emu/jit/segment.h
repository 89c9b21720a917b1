// A *segment* is a run of instructions that one loop over the lanes can do. The interpreter takes
// one micro-op through all the lanes, and writes each result to a row. A segment's code takes a
// *batch* of a few lanes through all the micro-ops, with the results in the host's registers.
#pragma once

#include "emu/jit/dependences.h"
#include "emu/jit/operations.h"

namespace wavekiln::emu::jit {

// Compiling takes more than linear time.
inline constexpr std::size_t most_operations = 400;

struct Segment {
  u32 first_step = 0;  // Counting from that of the block's first segment.
  u32 address = 0;     // Of its first instruction.
  u64 pc = 0;          // The same, on the device.
  // What holds before it. This is null unless it begins with a whole instruction, as a region must.
  const Progressions* known = nullptr;
  Point end;  // Not counting its branch.
  Outline outline;
  std::vector<Operation> operations;
  std::vector<const Fusion*> fusions;   // For each of those.
  std::vector<Row> overwritten_inputs;  // See Recipe.

  // Adds all or none. After none, the dependences are spoilt, and the segment has to end.
  bool extend(std::span<const Fused> more, Dependences& dependences);
  // Once it is known what is live, this leaves only the operations that the code has to do.
  void prepare(const Liveness& liveness);
  // The same for a chain, whose segments the interpreter may have to do again from their inputs.
  void prepare_for_chain(const Liveness& liveness);
};

}  // namespace wavekiln::emu::jit
