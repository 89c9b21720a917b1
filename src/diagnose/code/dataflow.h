#pragma once

#include <optional>
#include <set>
#include <vector>

#include "diagnose/code/graph.h"

namespace wavekiln::code {

// A forward data-flow analysis. Gives the state at the start of each block that a path reaches.
//
// `first(block)` is the state at an entry, and `run(block, state)` carries a state through a block.
// State::join takes in another path, and says whether that changed anything.
template <class State>
std::vector<std::optional<State>> settle(const Graph& graph, auto first, auto run) {
  std::vector<std::optional<State>> states(graph.blocks.size());
  std::set<BlockIndex> unsettled;
  for (BlockIndex index = 0; index < graph.blocks.size(); ++index) {
    if (!graph.blocks[index].is_entry) continue;
    states[index] = first(graph.blocks[index]);
    unsettled.insert(index);
  }
  // Going round in order of address settles nested loops together.
  for (BlockIndex index = 0; !unsettled.empty(); ++index) {
    const auto next = unsettled.lower_bound(index);
    index = unsettled.extract(next != unsettled.end() ? next : unsettled.begin()).value();
    State state = states[index].value_or(State());
    run(graph.blocks[index], state);
    for (const BlockIndex successor : graph.blocks[index].successors) {
      std::optional<State>& known = states[successor];
      if (known && !known->join(state)) continue;
      if (!known) known = state;
      unsettled.insert(successor);
    }
  }
  return states;
}

// The faults that `run(block, state, faults)` finds once the states have settled.
template <class State>
void find_faults(const Graph& graph, auto first, auto run, Faults& faults) {
  // Those that are seen on the way are judged before all paths are known.
  Faults early;
  bool has_any = false;
  auto states = settle<State>(graph, first, [&](const Block& block, State& state) {
    run(block, state, early);
    has_any |= !early.empty();
    early.clear();
  });
  for (BlockIndex index = 0; has_any && index < states.size(); ++index) {
    if (std::optional<State>& state = states[index]) run(graph.blocks[index], *state, faults);
  }
}

}  // namespace wavekiln::code
