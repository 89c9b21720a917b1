// Some instructions hold back a whole kind of later ones in their wave for a fixed time, whatever
// registers those name.
#pragma once

#include <array>

#include "isa/effects.h"
#include "observe/timing/card_timing.h"

namespace wavekiln::timing {

// Each is named for the instructions that start it. CDNA has only the first.
enum class Interlock : std::uint8_t {
  vector_writes_scalar,  // Holds scalar instructions and branches.
  vector_reads_scalar,   // Holds scalar arithmetic.
  vector,                // Holds accesses to LDS and memory.
  scalar,  // Holds those too, conditional branches, and vector instructions that write scalars.
  scalar_writes_exec,  // Holds vector instructions.
  access,              // To LDS or memory. Holds vector instructions.
  any_unit,            // Holds the instructions that use no unit.
};
inline constexpr std::size_t interlock_count = 7;

// It has a bit for each.
using InterlockSet = unsigned;

struct Interlocks {
  InterlockSet starts = 0;
  InterlockSet obeys = 0;
};

Interlocks interlocks_of(const isa::Instruction& instruction, const isa::Effects& effects,
                         const Processor& processor);

// For each, the cycles from the issue of the one instruction to that of the other.
std::array<unsigned, interlock_count> interlock_cycles(const PipeTiming& pipes);

// Waits, pauses and hints, which a wave carries out by itself.
bool uses_no_unit(const isa::Instruction& instruction);

}  // namespace wavekiln::timing
