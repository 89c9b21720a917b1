#include "emu/passes/shortcuts.h"

#include <algorithm>

#include "emu/interpreter/transfer.h"

namespace wavekiln::emu {
namespace {

void drop_unused_locators(std::vector<MicroOp>& ops) {
  if (std::ranges::any_of(ops, [](const MicroOp& op) { return op.reads(state::access); })) return;
  std::erase_if(ops, [](const MicroOp& op) { return op.is(OpKind::locate); });
}

void add_fast_paths(Lowered& lowered) {
  std::vector<MicroOp>& ops = lowered.ops;
  for (auto at = ops.begin(); at != ops.end(); ++at) {
    if (!can_take_shortcut(at, ops.end())) continue;
    const MicroOp locator = at[0];
    const MicroOp transfer = at[1];
    MicroOp fast = applying(*transfer.shortcuts->if_regular, locator);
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
