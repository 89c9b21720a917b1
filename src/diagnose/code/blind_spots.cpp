#include "diagnose/code/blind_spots.h"

#include <set>

namespace wavekiln::code {

using isa::Opcode;

namespace {

bool may_set_banks(const Op& op) {
  const unsigned first = bit_field(op.immediate, 6, 5);
  const unsigned last = first + bit_field(op.immediate, 11, 5);
  return op.is(kind::setreg) && !op.new_banks && bit_field(op.immediate, 0, 6) == 1 &&
         first < isa::first_bank_bit + 8 && last >= isa::first_bank_bit;
}

}  // namespace

void note_blind_spots(const Graph& graph, Faults& faults) {
  const auto note = [&](Place place, unsigned sort, const char* predicate) {
    faults.push_back({.rule = "not-analysed",
                      .severity = Severity::note,
                      .predicate = predicate,
                      .fix = "check that code with `wavekiln run --check`",
                      .place = place,
                      .mistake = sort});
  };
  // The calling convention keeps the return address in s[30:31].
  std::set<unsigned> return_addresses{30};
  std::vector<Place> jumps;
  for (const Block& block : graph.blocks) {
    graph.for_each_in(block, [&](Place place, const Op& op) {
      if (op.opcode == Opcode::s_set_gpr_idx_on || op.info().group == isa::Group::indexed_move)
        note(place, 1,
             "indexes registers, and waits and hazards are checked only for those that it names");
      if (graph.text.processor().has_vgpr_banks() && may_set_banks(op))
        note(place, 5, "may choose its banks of VGPRs with s_setreg, which is not followed");
      if (op.opcode == Opcode::s_alloc_vgpr)
        note(place, 2, "changes how many VGPRs it has, which is not followed");
      if ((op.flow == Flow::call || op.flow == Flow::indirect_call) && !op.writes.empty())
        return_addresses.insert(op.writes.front().first);
      if (op.flow == Flow::indirect_branch && block.successors.empty() && !op.reads.empty())
        jumps.push_back(place);
    });
  }
  for (const Place jump : jumps) {
    if (!return_addresses.contains(graph.text[jump].reads.front().first))
      note(jump, 3, "jumps to a computed address, and code that is reached only so is not checked");
  }
}

}  // namespace wavekiln::code
