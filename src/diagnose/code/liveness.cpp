#include "diagnose/code/liveness.h"

#include <llvm/ADT/BitVector.h>

namespace wavekiln::code {
namespace {

using namespace isa;
using Live = llvm::BitVector;

// Gives what is live at the block's start, and calls visit(place, live) for each instruction.
Live go_backwards(const Graph& graph, const Block& block, std::span<const Live> at_starts,
                  auto visit) {
  Live live(reg::count + UINT8_MAX);
  for (const BlockIndex successor : block.successors) live |= at_starts[successor];
  if (const Block* next = &block + 1;
      block.ends_in_call && next != std::to_address(graph.blocks.end()) && next->begin == block.end)
    live |= at_starts[next - graph.blocks.data()];
  for (Place place = block.end; place != block.begin;) {
    place = graph.text.start_of_instruction(place - 1);
    const Op& op = graph.text[place];
    for (const Registers& result : op.writes) {
      const bool keeps_some =
          op.merges || op.is(kind::lane_write) || result.part != Registers::Part::whole;
      if (!keeps_some) live.reset(result.first, result.end());
    }
    for (const Registers& source : op.reads) live.set(source.first, source.end());
    visit(place, live);
  }
  return live;
}

RegisterCounts counts_of(const Live& live) {
  RegisterCounts counts;
  for (const unsigned number : live.set_bits()) {
    if (number >= reg::first_vgpr) ++(number >= reg::first_agpr ? counts.agprs : counts.vgprs);
    if (number < reg::vcc) ++counts.sgprs;
  }
  return counts;
}

}  // namespace

std::map<Place, RegisterCounts> live_registers(const Graph& graph) {
  std::vector<Live> at_starts(graph.blocks.size(), Live(reg::count + UINT8_MAX));
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t index = graph.blocks.size(); index-- > 0;) {
      Live live = go_backwards(graph, graph.blocks[index], at_starts, [](auto&&...) {});
      has_changed |= live != at_starts[index];
      at_starts[index] = std::move(live);
    }
  }
  std::map<Place, RegisterCounts> counts;
  for (const Block& block : graph.blocks)
    go_backwards(graph, block, at_starts,
                 [&](Place place, const Live& live) { counts[place] = counts_of(live); });
  return counts;
}

}  // namespace wavekiln::code
