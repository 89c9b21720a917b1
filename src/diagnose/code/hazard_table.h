// The pairs of instructions that the hardware does not keep apart by itself. The rows are those of
// the ISA manuals' tables of required wait states, and of LLVM's GCNHazardRecognizer.
#pragma once

#include <vector>

#include "diagnose/code/fault.h"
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
  permutes_vgpr,  // As the first source of a DPP instruction.
  reads_unpermuted,
  selects_lane,
  overwrites_vgpr,
  only_overwrites_vgpr,  // One that also reads it does that sooner, and has another row.
  reads_factor,          // Any vector source but the accumulator.
  reads_accumulator,
  reads_same_accumulator,
  reads_shifted_accumulator,  // One that overlaps the result, and is not the same.
  uses_in_other_opcode,
  overwrites_accumulator,  // It writes, from here on, what the first one reads.
  overwrites_factor,
  overwrites_data,
  overwrites_sgpr_source,
  overwrites_exec_source,
  spoils_replay,
  same_hardware_register,
  reads_mode,  // With s_getreg.
  sets_vskip,  // The first one does, with s_setreg.
  sets_trap_status,
};

// What counts towards the distance between the two.
enum class Clock : std::uint8_t {
  wait_states,
  vector_instructions,
  transcendental_latency,
  atomic_latency,
  clause,
  none,  // Only an instruction that ends the hazard.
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
  // A warning if LLVM guards against it and the manuals do not ask for that. A note if, besides,
  // AMD's shipped kernels do without.
  Severity severity = Severity::error;
  int leeway = 0;  // By how much AMD's shipped kernels fall short of the distance, and work.
  Clock clock = Clock::wait_states;
  Kinds ended_by = 0;
  Kinds across = 0;  // If any, there is a hazard only with one of these between the two.
  Remedy remedy{};   // If wait states do not help.
};

std::vector<Hazard> hazards_of(const TargetId& target);

}  // namespace wavekiln::code
