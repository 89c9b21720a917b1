#include "emu/passes/shortcuts.h"

#include <algorithm>

#include "emu/interpreter/locate.h"
#include "emu/interpreter/transfer.h"

namespace wavekiln::emu {
namespace {

void drop_unused_locators(std::vector<MicroOp>& ops) {
  if (std::ranges::any_of(ops, [](const MicroOp& op) { return op.reads(state::access); })) return;
  std::erase_if(ops, [](const MicroOp& op) { return op.is(OpKind::locate); });
}

// Null if the micro-op is no locator, or its access has no fast path.
const Primitive* fast_path_for(std::vector<MicroOp>::const_iterator first,
                               std::vector<MicroOp>::const_iterator end) {
  if (first + 1 == end || first[1].shortcuts == nullptr) return nullptr;
  const Shortcuts& paths = *first[1].shortcuts;
  if (first->primitive == &locate_scratch)
    return first->src[0] ? paths.if_indexed_scratch : paths.if_own_scratch;
  if (first->primitive == &locate_flat && paths.if_regular_or_scratch != nullptr)
    return paths.if_regular_or_scratch;
  return can_take_shortcut(first, end) ? paths.if_regular : nullptr;
}

void add_fast_paths(Lowered& lowered) {
  std::vector<MicroOp>& ops = lowered.ops;
  for (auto at = ops.begin(); at != ops.end(); ++at) {
    const Primitive* path = fast_path_for(at, ops.end());
    if (path == nullptr) continue;
    const MicroOp locator = at[0];
    const MicroOp transfer = at[1];
    MicroOp fast = applying(*path, locator);
    fast.dst = transfer.dst;
    fast.src[2] = transfer.src[0];
    fast.label = lowered.new_label();
    *at = fast;
    at[1] = locator;
    at = ops.insert(at + 2, {transfer, applying(label, {.label = fast.label})}) + 1;
  }
}

}  // namespace

bool can_take_shortcut(std::vector<MicroOp>::const_iterator first,
                       std::vector<MicroOp>::const_iterator end) {
  const isa::Space space = first->behaviour().space;
  return (space == isa::Space::global || space == isa::Space::flat) && first + 1 != end &&
         first[1].shortcuts != nullptr;
}

void add_shortcuts(Block& block) {
  for (Lowered& lowered : block.instructions) {
    drop_unused_locators(lowered.ops);
    add_fast_paths(lowered);
  }
}

}  // namespace wavekiln::emu
