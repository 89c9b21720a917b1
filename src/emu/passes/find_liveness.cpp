#include "emu/passes/find_liveness.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "emu/passes/live_lanes.h"

namespace wavekiln::emu {
namespace {

using Form = Fusion::Form;

// Everything is live in the code beyond. Looking at this much takes a few milliseconds.
constexpr std::size_t most_instructions = 4096;

// The others may be read without being named.
const RegisterBits followed_slots = [] {
  RegisterBits slots = ~(~RegisterBits() << slot::flat_scratch);
  return slots.set(slot::vcc).set(slot::vcc + 1).set(slot::scc);
}();

struct Live {
  LiveLanes slots;
  LiveLanes vgprs;

  static Live all() { return {LiveLanes::all(), LiveLanes::all()}; }

  void operator|=(const Live& other) {
    slots |= other.slots;
    vgprs |= other.vgprs;
  }
  [[nodiscard]] Registers registers() const {
    return {slots.in_any_lane() | ~followed_slots, vgprs.in_any_lane()};
  }
  bool operator==(const Live&) const = default;
};

// It is known to write all of its results, and to keep to each active lane's own values.
bool is_plain(const MicroOp& op) {
  const Form form = op.primitive->fusion.form;
  if (form == Form::read_lane) return !op.src[0].is_vgpr();
  return (form != Form::none && form != Form::exec_override) || op.is(OpKind::locate);
}

bool touches_vgprs(const MicroOp& op) {
  bool found = op.reads(state::any_vgpr) || op.writes(state::any_vgpr) || op.dst.is_vgpr();
  op.for_each_read([&](Place place) { found |= place.is_vgpr(); });
  return found;
}

// An instruction that touches no VGPR might as well have left EXEC alone while it ran.
auto ops_that_matter(const Lowered& lowered) {
  const bool exec_matters = std::ranges::any_of(lowered.ops, touches_vgprs);
  return std::views::filter(lowered.ops, [=](const MicroOp& op) {
    return exec_matters || op.primitive->fusion.form != Form::exec_override;
  });
}

// What one micro-op does to registers.
struct Effect {
  Registers read;
  Registers written;
  std::vector<MaskWrite> mask_writes;
  std::vector<MaskRead> mask_reads;  // These are not among those that are read.
  Place result;

  Effect(const Lowered& lowered, const MicroOp& op, bool is_plain, u8 mask_slots)
      : mask_writes(mask_writes_of(lowered, op, is_plain, mask_slots)), result(op.dst) {
    if (is_plain) mask_reads = mask_reads_of(lowered, op, mask_slots);
    std::vector<MaskRead> unmet = mask_reads;
    op.for_each_read([&](Place place) {
      const auto found = std::ranges::find(unmet, place, &MaskRead::from);
      if (found == unmet.end()) return read.add(place);
      unmet.erase(found);
    });
    if (op.reads(state::scc)) read.slots.set(slot::scc);
    if (op.reads(state::any_sgpr) || op.data != nullptr) read.slots.set();
    if (op.reads(state::any_vgpr)) read.vgprs.set();
    op.for_each_write([&](Place place) { written.add(place); });
    if (op.writes(state::scc)) written.slots.set(slot::scc);
  }

  // From what is live after it to what is live before it.
  void undo(Live& live, bool is_plain, u8 mask_slots) const {
    live.vgprs.write_masks(mask_writes, mask_slots);
    live.slots.write_masks(mask_writes, mask_slots);
    if (is_plain) {
      live.vgprs.write_in_active_lanes(written.vgprs);
      live.vgprs.read_in_active_lanes(read.vgprs);
      undo_on_slots(live.slots);
    } else {
      live.vgprs.read_in_any_lane(read.vgprs);
    }
    live.slots.read_in_any_lane(read.slots);
  }

  void undo_on_slots(LiveLanes& live) const {
    if (mask_reads.empty()) return live.write_in_all_lanes(written.slots);
    LiveLanes after = live;
    const bool is_tested = written.slots[slot::scc] && live.in_any_lane()[slot::scc];
    after.read_in_any_lane(is_tested ? written.slots : ~followed_slots);
    live.write_in_all_lanes(written.slots);
    for (const MaskRead mask : mask_reads) live.read_mask(mask, result, after);
  }
};

struct Successor {
  u64 pc;
  std::optional<u16> empty_mask{};  // One that has no lane if the wave goes this way.
};

// One instruction.
struct Node {
  u32 address = 0;
  u8 mask_slots = 0;
  bool are_all_plain = false;
  std::vector<Effect> effects;
  std::vector<Successor> successors;
  bool goes_anywhere = false;
  bool is_atomic = false;
  Live before;
  Live after;

  Node(const Lowered& lowered, unsigned lane_count)
      : address(lowered.address),
        mask_slots(lane_count / 32),
        is_atomic(lowered.instruction && lowered.instruction->info().is_atomic()) {
    auto ops = ops_that_matter(lowered);
    are_all_plain = std::ranges::all_of(ops, is_plain);
    for (const MicroOp& op : ops) {
      effects.emplace_back(lowered, op, are_all_plain, mask_slots);
      if (op.is(OpKind::branch) || op.is(OpKind::jump))
        successors.push_back({op.scalar[0].constant, empty_mask(lowered, true)});
      goes_anywhere |= op.is(OpKind::computed_jump) || op.writes(state::mode);
    }
    if (lowered.instruction && (lowered.ops.empty() || !lowered.ops.back().ends_block()))
      successors.push_back({lowered.pc + lowered.instruction->size, empty_mask(lowered, false)});
  }

  [[nodiscard]] std::optional<u16> empty_mask(const Lowered& lowered, bool is_taken) const {
    if (lowered.ops.empty()) return std::nullopt;
    const MicroOp& last = lowered.ops.back();
    const Fusion& fusion = last.primitive->fusion;
    const bool tests_mask = fusion.form == Form::branch && last.src[0].count == mask_slots;
    if (!tests_mask || is_taken == (fusion.detail != 0)) return std::nullopt;
    return last.src[0].first;
  }

  // Says whether more is live before it now.
  bool update() {
    Live live = after;
    for (const Effect& effect : std::views::reverse(effects))
      effect.undo(live, are_all_plain, mask_slots);
    std::swap(before, live);
    return before != live;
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
      const Node& node =
          nodes.try_emplace(lowered.pc, lowered, block.kernel.lane_count()).first->second;
      for (const Successor& successor : node.successors) waiting.push_back(successor.pc);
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
      for (const auto& [next_pc, empty_mask] : node.successors) {
        const auto found = nodes.find(next_pc);
        Live next = found != nodes.end() ? found->second.before : Live::all();
        if (empty_mask) {
          next.vgprs.know_to_be_empty(*empty_mask);
          next.slots.know_to_be_empty(*empty_mask);
        }
        node.after |= next;
      }
      has_grown |= node.update();
    }
  }
  Liveness liveness{.may_have_atomics = nodes.size() >= most_instructions};
  for (const auto& [pc, node] : nodes) {
    liveness.may_have_atomics |= node.is_atomic || node.goes_anywhere;
    liveness.by_address[node.address] = {node.before.registers(),
                                         node.after.registers(),
                                         {.vgprs = node.before.vgprs.beyond_active_lanes()}};
  }
  return liveness;
}

}  // namespace wavekiln::emu
