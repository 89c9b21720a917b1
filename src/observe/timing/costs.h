// What the model works out once for each instruction of a kernel.
#pragma once

#include <vector>

#include "isa/counters.h"
#include "isa/effects.h"
#include "observe/timing/interlocks.h"

namespace wavekiln::timing {

// Each SIMD has one of each. The last two are RDNA's, and only let an access out of the SIMD.
enum class Pipe : std::uint8_t { none, vector, matrix, transcendental, scalar, lds, memory };
inline constexpr std::size_t pipe_count = 7;

// What an instruction does besides taking its pipe.
enum class Action : std::uint8_t {
  none,
  lds,
  memory,
  scalar_memory,
  wait,
  barrier,  // Both of the next two.
  signal_barrier,
  wait_at_barrier,
  branch,
  idle,
  set_priority,
};

struct Cost {
  Cost(const isa::Instruction& instruction, const isa::Effects& effects, std::uint32_t at,
       const CardTiming& card, unsigned wave_size);

  [[nodiscard]] bool has_access() const {
    return action == Action::lds || action == Action::memory || action == Action::scalar_memory;
  }

  std::uint32_t address;
  std::uint32_t next_address;
  Pipe pipe = Pipe::none;
  Action action = Action::none;
  isa::Touch touch;
  Interlocks interlocks;
  unsigned issue_cycles;  // Until its wave can issue the next.
  unsigned pipe_cycles = 0;
  unsigned vector_cycles = 0;  // For which a matrix instruction keeps the vector pipe too.
  unsigned result_cycles = 0;
  unsigned immediate = 0;  // The cycles to idle, or the new priority.
  std::optional<isa::Counter> counter;
  isa::Wait wait;
  std::vector<isa::Registers> reads;
  std::vector<isa::Registers> writes;
  // Of floats, or of anything in a matrix instruction. Inactive lanes count.
  unsigned operations = 0;
  double cycles_at_peak = 0;  // What those would take at the SIMD's advertised rate.
};

}  // namespace wavekiln::timing
