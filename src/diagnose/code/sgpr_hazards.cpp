#include "diagnose/code/sgpr_hazards.h"

#include <bitset>

#include "diagnose/code/dataflow.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;
using Sgprs = std::bitset<reg::m0>;

Sgprs set_of(const Registers& registers) {
  if (registers.first >= reg::m0) return {};
  return Sgprs((std::uint64_t{1} << registers.count) - 1) << registers.first;
}

const Sgprs vcc = set_of({reg::vcc, 2});

// The two halves of VCC count as one register.
Sgprs touched_by(const Registers& registers) {
  return registers.first / 2 == reg::vcc / 2 ? vcc : set_of(registers);
}

struct SgprState {
  Sgprs exposed;
  Sgprs by_scalar;  // Unsettled, by the ALU that wrote them.
  Sgprs by_vector;
  std::array<Place, reg::m0> writers{};

  bool join(const SgprState& other) {
    const Sgprs fresh = (other.by_scalar & ~by_scalar) | (other.by_vector & ~by_vector);
    for (unsigned number = 0; fresh.any() && number < fresh.size(); ++number) {
      if (fresh[number]) writers[number] = other.writers[number];
    }
    const bool has_changed = fresh.any() || (other.exposed & ~exposed).any();
    exposed |= other.exposed;
    by_scalar |= other.by_scalar;
    by_vector |= other.by_vector;
    return has_changed;
  }

  void settle(const AluWait& wait) {
    if (wait.scalar_sgprs == 0) by_scalar.reset();
    if (wait.vector_sgprs == 0) by_vector &= vcc;
    if (wait.vector_vcc == 0) by_vector &= ~vcc;
  }
};

class SgprAnalysis {
 public:
  SgprAnalysis(const Graph& graph, bool is_wave32)
      : graph_(graph),
        is_for_masks_(graph.text.processor().major == 11),
        flushing_nops_(is_wave32 ? 4 : 8) {}

  // What a callee or a caller has read is not known.
  [[nodiscard]] SgprState first(const Block& block) const {
    return {.exposed = block.follows_call && !is_for_masks_ ? ~Sgprs() : Sgprs()};
  }

  void run(const Block& block, SgprState& state, Faults& faults) const {
    unsigned nops = 0;
    graph_.for_each_in(block, [&](Place place, const Op& op) {
      nops = op.opcode == Opcode::ds_nop ? nops + 1 : 0;
      if (nops >= flushing_nops_) state.exposed.reset();
      state.settle(op.alu_wait());
      if (op.is(kind::smem) || op.info().space == Space::buffer || op.info().space == Space::image)
        state.settle({0, 0, 0, 0, 0});
      if (op.is(kind::memory | kind::smem)) return;
      const bool leaves = op.flow == Flow::call || op.flow == Flow::indirect_call ||
                          (op.flow == Flow::indirect_branch && block.successors.empty());
      check_reads(op, place, leaves, state, faults);
      note_reads(op, state);
      if (!leaves) note_writes(op, place, state);
    });
  }

 private:
  // Code that is left for will not know of the unsettled writes, so it counts as reading them all.
  void check_reads(const Op& op, Place place, bool leaves, SgprState& state, Faults& faults) const {
    if (state.by_scalar.none() && state.by_vector.none()) return;
    Sgprs read = leaves ? ~Sgprs() : Sgprs();
    for (const Registers& source : op.reads) read |= touched_by(source);
    if (!op.is(kind::valu) && !leaves) {
      // The scalar ALU waits for the vector one by itself.
      if ((read & vcc).any()) state.settle({.vector_vcc = 0});
      if ((read & ~vcc & (state.exposed | state.by_vector)).any())
        state.settle({.vector_sgprs = 0});
    }
    const Sgprs early = read & (state.by_scalar | state.by_vector);
    if (early.none()) return;

    unsigned number = 0;
    while (!early[number]) ++number;
    const Processor& processor = graph_.text.processor();
    Fault fault{
        .rule = "hazard",
        .severity = Severity::warning,
        .predicate = cat(leaves ? "leaves a function" : cat("reads ", register_name(number)),
                         " while ", processor.name, " may not have finished a write to ",
                         leaves ? register_name(number) : "it"),
        .place = place,
        .cause = state.writers[number],
        .remark =
            "the hardware does not wait for an SGPR that a vector instruction has read before",
        .mistake = UINT64_MAX};
    AluWait& wait = fault.remedy.alu;
    if ((read & state.by_scalar).any()) wait.scalar_sgprs = 0;
    if ((read & state.by_vector & vcc).any()) wait.vector_vcc = 0;
    if ((read & state.by_vector & ~vcc).any()) wait.vector_sgprs = 0;
    fault.fix = fault.remedy.advice(processor);
    state.settle(wait);
    faults.push_back(std::move(fault));
  }

  void note_reads(const Op& op, SgprState& state) const {
    if (!op.is(kind::valu)) return;
    const bool takes_mask = op.is(kind::cndmask | kind::carry_in | kind::div_fmas);
    for (const Registers& source : op.reads) {
      if (!is_for_masks_) {
        state.exposed |= set_of({static_cast<std::uint16_t>(source.first & ~1), 2});
      } else if (source.field == Field::none ||
                 (source.field == Field::src2 && !op.is(kind::div_fmas))) {
        if (takes_mask) state.exposed |= touched_by(source);
      }
    }
  }

  void note_writes(const Op& op, Place place, SgprState& state) const {
    for (const Registers& result : op.writes) {
      const Sgprs written = touched_by(result);
      if (written.none() ||
          (is_for_masks_ ? (written & state.exposed).none() : !state.exposed[result.first]))
        continue;
      if (written == vcc) (op.is(kind::valu) ? state.by_scalar : state.by_vector) &= ~vcc;
      (op.is(kind::valu) ? state.by_vector : state.by_scalar) |= written;
      if (is_for_masks_) state.exposed &= ~written;
      for (unsigned number = result.first & ~1U; number < std::min(result.end() + 1, reg::m0);
           ++number) {
        if (written[number]) state.writers[number] = place;
      }
    }
  }

  const Graph& graph_;
  bool is_for_masks_;
  unsigned flushing_nops_;  // So many ds_nop in a row make the hardware forget what was read.
};

}  // namespace

void check_sgpr_hazards(const Graph& graph, bool is_wave32, Faults& faults) {
  const Processor& processor = graph.text.processor();
  const bool is_rdna4 = processor.major == 12 && processor.family != Family::cdna5;
  if (!is_rdna4 && (processor.major != 11 || is_wave32)) return;
  const SgprAnalysis analysis(graph, is_wave32);
  find_faults<SgprState>(
      graph, [&](const Block& block) { return analysis.first(block); },
      [&](auto&&... arguments) { analysis.run(arguments...); }, faults);
}

}  // namespace wavekiln::code
