#include "emu/jit/flow_graph.h"

#include <algorithm>
#include <unordered_set>

#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {
namespace {

// A jump may even lead to itself.
constexpr unsigned most_jumps_in_a_row = 32;

// Scratch and LDS are left out, since lanes and waves take turns with those in ways that matter.
bool keeps_to_its_lane(const Fused& fused) {
  using enum Fusion::Form;
  const Fusion::Form form = fused.operation.form;
  return !fused.operation.is_store && (form == lanes || form == scalars || form == copy ||
                                       form == scalar_load || form == in_global || form == in_flat);
}

bool only_passes_on(const Node& node) {
  return node.is_private && node.operations.empty() && !node.tested;
}

}  // namespace

bool Node::works_on_rows() const {
  return std::ranges::any_of(operations, &Operation::works_on_rows, &Fused::operation);
}

const Node* FlowGraph::at(u64 pc) {
  const Node*& node = found_[pc];
  if (node != nullptr) return node;
  node = &past_jumps(pc);
  if (!node->tested || !node->is_private) return node;
  const auto [if_zero, if_set] = node->next_pcs;
  const std::tuple alike(node->tested.first, past_jumps(if_zero).pc, past_jumps(if_set).pc);
  return node = branches_.try_emplace(alike, node).first->second;
}

const Node& FlowGraph::past_jumps(u64 pc) {
  const Node* node = &instruction_at(pc);
  for (unsigned jumps = 0; jumps < most_jumps_in_a_row && only_passes_on(*node); ++jumps)
    node = &instruction_at(node->next_pcs[0]);
  return *node;
}

const Node& FlowGraph::instruction_at(u64 pc) {
  if (!instructions_.contains(pc)) {
    for (const Lowered& lowered : blocks_.lowered_at(pc).instructions) {
      if (!lowered.instruction || instructions_.contains(lowered.pc)) break;
      instructions_.emplace(lowered.pc, node_for(lowered));
    }
  }
  return instructions_.try_emplace(pc, Node{.pc = pc}).first->second;
}

Node FlowGraph::node_for(const Lowered& lowered) const {
  Node node{.pc = lowered.pc,
            .address = lowered.address,
            .live = liveness_.at({lowered.address}),
            .has_code = true,
            .step_count = static_cast<u32>(lowered.ops.size())};
  Converter converter(lane_count_);
  Dependences none;
  node.is_private = converter.convert(lowered, lowered.ops) &&
                    std::ranges::all_of(converter.operations(), keeps_to_its_lane) &&
                    Segment().extend(converter.operations(), none);
  if (!node.is_private || !lowered.instruction) return node;

  node.operations.assign(converter.operations().begin(), converter.operations().end());
  node.next_pcs.fill(lowered.pc + lowered.instruction->size);
  if (lowered.ops.empty() || lowered.ops.back().primitive->fusion.form != Fusion::Form::branch)
    return node;
  const MicroOp& branch = lowered.ops.back();
  node.is_private = node.operations.empty();
  node.tested = branch.src[0];
  node.next_pcs[branch.primitive->fusion.detail] = branch.scalar[0].constant;
  if (!node.tested) node.next_pcs.fill(branch.scalar[0].constant);
  return node;
}

NodeTest is_among(std::span<const Node* const> nodes) {
  return [set = std::unordered_set(nodes.begin(), nodes.end())](const Node* node) {
    return set.contains(node);
  };
}

Area area_from(FlowGraph& graph, std::span<const Node* const> firsts, const NodeTest& is_inside) {
  Area area;
  std::unordered_set<const Node*> seen;
  const std::function<void(const Node*)> visit = [&](const Node* node) {
    if (!seen.insert(node).second) return;
    if (!is_inside(node)) return area.exits.push_back(node);
    std::ranges::for_each(graph.after(node), std::ref(visit));
    area.inside.push_back(node);
  };
  std::ranges::for_each(firsts, std::ref(visit));
  std::ranges::reverse(area.inside);
  return area;
}

}  // namespace wavekiln::emu::jit
