// The pairs of instructions that the hardware does not keep apart by itself. The rows are those of
// the ISA manuals' tables of required wait states, and of LLVM's GCNHazardRecognizer.
#pragma once

#include <vector>

#include "diagnose/code/vocabulary.h"
#include "formats/target/target_id.h"
#include "wavekiln/result.h"

namespace wavekiln::code {

// How the second instruction depends on the first.
enum class Link : std::uint8_t {
  any,
  reads_vgpr,  // It reads, or below overwrites, what the first one wrote.
  reads_sgpr,
  reads_constant,  // An SGPR that is neither a carry-in nor a lane mask.
  reads_mask,
  reads_vcc,
  selects_lane,
  overwrites_vgpr,
  reads_factor,  // Any vector source but the accumulator.
  reads_accumulator,
  reads_same_accumulator,
  reads_shifted_accumulator,  // One that overlaps the result, and is not the same.
  uses_in_other_opcode,
  overwrites_accumulator,  // It writes, from here on, what the first one reads.
  overwrites_data,
  spoils_replay,
  same_hardware_register,
};

// What counts towards the distance between the two.
enum class Clock : std::uint8_t {
  wait_states,
  valu_instructions,
  working_valu_instructions,  // v_nop does not count.
  transcendental_latency,
  atomic_latency,
  clause,
};

struct Distance {
  int fixed = 0;
  bool adds_passes = false;

  constexpr Distance(int states, bool with_passes = false)
      : fixed(states), adds_passes(with_passes) {}
  [[nodiscard]] int after(const Op& first) const {
    return fixed + (adds_passes ? first.passes : 0);
  }
};

struct Hazard {
  Kinds first = 0;
  Kinds second = 0;
  Link link = Link::any;
  Distance distance = 0;
  std::string_view what;  // Follows "kernel 'name' ".
  // A warning if LLVM guards against it and the manuals do not ask for that.
  Severity severity = Severity::error;
  Clock clock = Clock::wait_states;
};

std::vector<Hazard> hazards_of(const TargetId& target);

}  // namespace wavekiln::code
