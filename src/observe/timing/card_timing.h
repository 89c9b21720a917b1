// What the timing model knows of a card. Times are in cycles of the shader clock. A *compute unit*
// here is four SIMDs with their LDS, which RDNA's manuals call a workgroup processor.
#pragma once

#include "formats/target/card.h"

namespace wavekiln::timing {

// For how many cycles an instruction keeps a SIMD's pipe, in a wave of the usual size.
struct PipeTiming {
  unsigned issue;   // Between two instructions of one wave.
  unsigned simple;  // Additions, multiplications, logic and moves of 32 bits.
  unsigned vector;
  unsigned wide_multiply;
  unsigned double_precision;
  unsigned transcendental;
  unsigned result;  // Until a dependent vector instruction can issue.
  // From a vector instruction that writes a scalar register to the wave's next scalar instruction,
  // whether that reads it or not.
  unsigned to_scalar;
  unsigned branch_taken;
  unsigned branch_not_taken;
  unsigned lds_latency;
};

// Multiply-adds for each cycle and SIMD, by the bits of a factor.
struct MatrixRates {
  unsigned f64, f32, xf32, bits16, bits8, bits4;
};

struct Latencies {
  unsigned scalar_cache, l1, l2, l3, memory;
};

struct Bandwidths {
  double l2_bytes_per_cycle;  // For each compute unit, when all of them ask.
  double l3_terabytes;        // For each second, as is the next.
  double memory_terabytes;
};

struct LaunchTiming {
  double microseconds;          // For a kernel that does nothing.
  double cycles_per_code_byte;  // Each launch fetches the code that it runs.
  double group_cycles;          // A die starts one workgroup in this time.
};

// Matrix instructions draw so much power that the clock falls. Time grows by `growth` times the
// part by which the card's matrix pipes are busier than `from_busy`.
struct PowerLimit {
  double from_busy = 1;
  double growth = 0;
};

// Against times measured on the card, of kernels that took no part in choosing its parameters.
struct Accuracy {
  unsigned points = 0;  // None if the card has not been validated.
  unsigned median_error_percent = 0;
  std::string_view kernels{};  // What was timed.
};

struct CardTiming {
  std::string_view name;
  PipeTiming pipes;
  MatrixRates matrix;
  Latencies latency;
  Bandwidths bandwidth;
  unsigned line_bytes;
  LaunchTiming launch;
  PowerLimit power{};
  Accuracy accuracy{};

  [[nodiscard]] const Card& card() const;
  [[nodiscard]] const Processor& processor() const;
  // A compute unit of RDNA has two of each: LDS arrays, address units and L1 caches.
  [[nodiscard]] unsigned halves() const { return processor().is_rdna() ? 2 : 1; }
  [[nodiscard]] unsigned compute_units() const { return card().compute_units / halves(); }
};

// The named card, or with no name the usual one for the processor's instruction set.
Result<const CardTiming*> card_timing(std::string_view name, const Processor& processor);

}  // namespace wavekiln::timing
