#include "emu/interpreter/steps.h"

namespace wavekiln::emu {
namespace {

Step step_for(const MicroOp& op, u32 address, HostSimd simd) {
  return {.run = for_host(op.primitive->handlers, simd),
          .scalar = op.scalar,
          .data = op.data,
          .address = address,
          .offset = op.offset,
          .dst = op.dst.first,
          .src = {op.src[0].first, op.src[1].first, op.src[2].first},
          .flag_in = op.flag_in ? op.flag_in.first : slot::zero,
          .flag_out = op.flag_out ? op.flag_out.first : slot::discard,
          .bytes = op.bytes,
          .region_hint =
              region_hint_for(address, op.primitive->fusion.form == Fusion::Form::scalar_load),
          .is_store = op.is_store,
          .obeys_exec = op.obeys_exec};
}

}  // namespace

Steps make_steps(Block block, HostSimd simd) {
  std::size_t most = 0;
  for (const Lowered& lowered : block.instructions) most += lowered.ops.size();
  std::vector<Step> steps;
  steps.reserve(most);  // So none of them ever moves.

  std::vector<std::pair<Label, Step*>> skips;
  std::vector<std::pair<Label, Step*>> labels;
  for (const Lowered& lowered : block.instructions) {
    skips.clear();
    labels.clear();
    for (const MicroOp& op : lowered.ops) {
      if (!op.is(OpKind::label)) {
        Step& step = steps.emplace_back(step_for(op, lowered.address, simd));
        if (op.is(OpKind::skip)) skips.emplace_back(op.label, &step);
        for (const auto [passed, target] : labels) {
          if (passed == op.label) step.target = target;
        }
        continue;
      }
      labels.emplace_back(op.label, steps.data() + steps.size());
      for (const auto [wanted, skip] : skips) {
        if (wanted == op.label) skip->target = steps.data() + steps.size();
      }
    }
  }
  return {std::move(steps), std::move(block.data)};
}

}  // namespace wavekiln::emu
