#include "emu/passes/find_liveness.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

namespace wavekiln::emu {
namespace {

using RegisterBits = std::bitset<256>;
using Form = Fusion::Form;

// Everything is live in the code beyond. Looking at this much takes a few milliseconds.
constexpr std::size_t most_instructions = 4096;

// The others may be read without being named.
const RegisterBits followed_slots = [] {
  RegisterBits slots = ~(~RegisterBits() << slot::flat_scratch);
  return slots.set(slot::vcc).set(slot::vcc + 1).set(slot::scc);
}();

struct Live {
  RegisterBits slots, vgprs, exposed;

  static Live all() { return {~RegisterBits(), ~RegisterBits(), ~RegisterBits()}; }

  void operator|=(const Live& other) {
    slots |= other.slots;
    vgprs |= other.vgprs;
    exposed |= other.exposed;
  }
  [[nodiscard]] Registers registers() const { return {slots | ~followed_slots, vgprs | exposed}; }
  bool operator==(const Live&) const = default;
};

Live live_in(Place place) {
  const auto bits = [&](unsigned first) { return ~(~RegisterBits() << place.count) << first; };
  if (place.is_vgpr()) return {.vgprs = bits(place.first - row::first_vgpr)};
  return {.slots = place.file == Place::File::slots ? bits(place.first) : RegisterBits()};
}

// It is known to write all of its results, and to keep to each active lane's own values.
bool is_plain(const MicroOp& op) {
  const Form form = op.primitive->fusion.form;
  return (form != Form::none && form != Form::read_lane) || op.is(OpKind::locate);
}

bool may_widen_exec(const Lowered& lowered, const MicroOp& op) {
  bool writes_exec = op.writes(state::exec);
  op.for_each_write([&](Place place) {
    writes_exec |= (live_in(place).slots & live_in(slots(slot::exec, 2)).slots).any();
  });
  if (!writes_exec || op.primitive->fusion.form == Form::copy) return false;  // That is v_cmpx's.
  if (!lowered.instruction) return true;
  using enum isa::Opcode;
  switch (lowered.instruction->opcode) {
    case s_and_saveexec_b32:
    case s_and_saveexec_b64: return false;
    case s_and_b32:
    case s_and_b64:
    case s_andn2_b32:
    case s_andn2_b64: return op.scalar[0].slot != op.dst.first;
    default: return true;
  }
}

// What one instruction does to what is live after it.
struct Node {
  u32 address = 0;
  Live read;
  Live written;
  bool widens_exec = false;
  std::vector<u64> successors;  // Device addresses.
  bool goes_anywhere = false;
  Live before;
  Live after;

  explicit Node(const Lowered& lowered) : address(lowered.address) {
    const bool are_all_plain = std::ranges::all_of(lowered.ops, is_plain);
    for (const MicroOp& op : std::views::reverse(lowered.ops)) {
      widens_exec |= may_widen_exec(lowered, op);
      if (are_all_plain) note_writes(op);
      op.for_each_read([&](Place place) { read |= live_in(place); });
      if (op.reads(state::scc)) read.slots.set(slot::scc);
      if (op.reads(state::any_sgpr) || op.data != nullptr) read.slots.set();
      if (op.reads(state::any_vgpr)) read.vgprs.set();
      if (op.is(OpKind::branch) || op.is(OpKind::jump)) successors.push_back(op.scalar[0].constant);
      goes_anywhere |= op.is(OpKind::computed_jump) || op.writes(state::mode);
    }
    if (!are_all_plain) read.exposed = read.vgprs;
    if (lowered.instruction && (lowered.ops.empty() || !lowered.ops.back().ends_block()))
      successors.push_back(lowered.pc + lowered.instruction->size);
  }

  void note_writes(const MicroOp& op) {
    Live own;
    op.for_each_write([&](Place place) { own |= live_in(place); });
    if (op.writes(state::scc)) own.slots.set(slot::scc);
    written |= own;
    read.slots &= ~own.slots;
    read.vgprs &= ~own.vgprs;
  }

  // Says whether more is live before it now.
  bool update() {
    Live live{after.slots & ~written.slots, after.vgprs & ~written.vgprs,
              after.exposed | (widens_exec ? after.vgprs : RegisterBits())};
    live |= read;
    return std::exchange(before, live) != live;
  }
};

std::map<u64, Node> explore(u64 entry_pc, const std::function<Block(u64)>& lower) {
  std::map<u64, Node> nodes;
  std::deque<u64> waiting{entry_pc};
  for (; !waiting.empty() && nodes.size() < most_instructions; waiting.pop_front()) {
    if (nodes.contains(waiting.front())) continue;
    const Block block = lower(waiting.front());
    for (const Lowered& lowered : block.instructions) {
      if (!lowered.instruction || nodes.contains(lowered.pc)) break;
      const Node& node = nodes.emplace(lowered.pc, lowered).first->second;
      waiting.insert(waiting.end(), node.successors.begin(), node.successors.end());
    }
  }
  return nodes;
}

}  // namespace

Liveness find_liveness(u64 entry_pc, const std::function<Block(u64)>& lower) {
  std::map<u64, Node> nodes = explore(entry_pc, lower);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (auto& [pc, node] : std::views::reverse(nodes)) {
      if (node.goes_anywhere) node.after = Live::all();
      for (const u64 successor : node.successors) {
        const auto found = nodes.find(successor);
        node.after |= found != nodes.end() ? found->second.before : Live::all();
      }
      has_grown |= node.update();
    }
  }
  Liveness liveness;
  for (const auto& [pc, node] : nodes)
    liveness.by_address[node.address] = {node.before.registers(), node.after.registers()};
  return liveness;
}

}  // namespace wavekiln::emu
