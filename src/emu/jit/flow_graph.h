// A kernel's instructions, as operations with the ways between them. It grows as it is followed.
#pragma once

#include <map>

#include "emu/interpreter/control_flow.h"
#include "emu/jit/operations.h"

namespace wavekiln::emu::jit {

// One instruction. Jumps have no node, nor have instructions that do nothing.
struct Node {
  u64 pc = 0;
  u32 address = 0;
  Registers live = Registers::all();  // Before it.
  bool has_code = false;
  // It changes only registers, and each lane keeps to its own VGPRs. The rest is for such a one.
  bool is_private = false;
  std::vector<Fused> operations;
  u32 step_count = 0;
  Place tested{};  // By a branch.
  // Where it goes on if that is zero, and if it is not.
  std::array<u64, 2> next_pcs{};

  [[nodiscard]] bool tests_exec() const { return tested && tested.first == slot::exec; }
  [[nodiscard]] bool works_on_rows() const;
};

class FlowGraph {
 public:
  FlowGraph(BlockSource& blocks, const Liveness& liveness, unsigned lane_count)
      : blocks_(blocks), liveness_(liveness), lane_count_(lane_count) {}

  // Compilers copy the end of one path into another. Branches that are alike get one node, so that
  // those paths meet.
  const Node* at(u64 pc);
  // In the order of Node::next_pcs. Both are the same unless it is a branch.
  std::array<const Node*, 2> after(const Node* node) {
    return {at(node->next_pcs[0]), at(node->next_pcs[1])};
  }

  [[nodiscard]] const Liveness& liveness() const { return liveness_; }
  [[nodiscard]] Place exec() const { return exec_of(lane_count_); }

 private:
  const Node& instruction_at(u64 pc);
  const Node& past_jumps(u64 pc);
  [[nodiscard]] Node node_for(const Lowered& lowered) const;

  BlockSource& blocks_;
  const Liveness& liveness_;
  unsigned lane_count_;
  std::map<u64, Node> instructions_;
  std::map<std::tuple<u16, u64, u64>, const Node*> branches_;  // By what they test and where to.
  std::unordered_map<u64, const Node*> found_;
};

// What is known before each node that is reached.
template <class State>
using Facts = std::unordered_map<const Node*, State>;

// Takes what is known forwards until nothing changes. `pass` applies a node to a state, and says
// whether to go on beyond it. State::meet keeps what holds of both, and says whether that is less.
template <class State>
Facts<State> follow(FlowGraph& graph, std::span<const Node* const> firsts, const State& at_first,
                    auto pass) {
  Facts<State> facts;
  std::map<u64, const Node*> waiting;  // Most paths go to higher addresses.
  const auto reach = [&](const Node* node, const State& state) {
    const auto [known, is_new] = facts.try_emplace(node, state);
    if (is_new || known->second.meet(state)) waiting[node->pc] = node;
  };
  for (const Node* first : firsts) reach(first, at_first);
  while (!waiting.empty()) {
    const Node* node = waiting.extract(waiting.begin()).mapped();
    State state = facts.at(node);
    if (!pass(node, state)) continue;
    const auto [if_zero, if_set] = graph.after(node);
    reach(if_zero, state);
    if (if_set != if_zero) reach(if_set, state);
  }
  return facts;
}

// Nodes that are reached through each other, and those at which that ends.
struct Area {
  std::vector<const Node*> inside;  // Each comes before those that it leads to, but in a loop.
  std::vector<const Node*> exits;
};

using NodeTest = std::function<bool(const Node*)>;

NodeTest is_among(std::span<const Node* const> nodes);
Area area_from(FlowGraph& graph, std::span<const Node* const> firsts, const NodeTest& is_inside);

}  // namespace wavekiln::emu::jit
