// RDNA has counters for work inside the processor too, and one instruction that waits for them:
// s_waitcnt_depctr, which GFX12 calls s_wait_alu.
#pragma once

#include <cstdint>
#include <string>

#include "formats/target/processor.h"

namespace wavekiln::isa {

// How many of each may stay outstanding. The defaults, which are the counters' capacities, wait for
// nothing.
struct AluWait {
  std::uint8_t vector_results = 15;  // va_vdst: writes of VGPRs by the vector ALU.
  std::uint8_t memory_sources = 7;   // vm_vsrc: reads of VGPRs by memory instructions.
  std::uint8_t vector_sgprs = 7;     // va_sdst: writes of SGPRs by the vector ALU.
  std::uint8_t vector_vcc = 1;       // va_vcc: its writes of VCC.
  std::uint8_t scalar_sgprs = 1;     // sa_sdst: writes of either by the scalar ALU.

  static AluWait from(std::uint32_t immediate);

  // Makes it wait for all that the other does, too.
  void add(const AluWait& other);
  // "s_wait_alu depctr_sa_sdst(0)".
  [[nodiscard]] std::string text(const Processor& processor) const;

  bool operator==(const AluWait&) const = default;
};

}  // namespace wavekiln::isa
