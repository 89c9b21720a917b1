#include "emu/codegen/chain_builder.h"

#include "emu/codegen/local_registers.h"
#include "emu/codegen/segment_builder.h"
#include "support/try.h"

namespace wavekiln::emu::jit {

Result<> build_chain(const Request& request, SemanticLibrary& library, llvm::Module& module) {
  Frame frame(module, request.shape);
  Builder& builder = frame.builder;
  SlotValues slots(builder, frame.wave());
  u32 step = 0;
  for (std::span rest = request.segments; !rest.empty();) {
    const Recipe& first = rest.front();
    const std::span together = rest.first(std::max<std::size_t>(first.outline.stretch_length, 1));
    if (first.outline.is_loop) {
      TRY(build_whole_loop(first, library, frame));
    } else if (first.outline.stretch_length != 0) {
      TRY(build_stretch(together, library, frame, frame.refusing(step)));
      slots.forget();
    } else {
      TRY(build_segment(first, library,
                        {frame, slots, frame.refusing(step), frame.abandoning(step)}));
    }
    for (const Recipe& segment : together) step += segment.outline.step_count;
    rest = rest.subspan(together.size());
    const Outline& last = together.back().outline;
    if (!last.ends_with_branch) continue;
    llvm::BasicBlock* next = frame.new_block();
    builder.CreateCondBr(is_branch_taken(last, builder, slots), frame.branching_by(step - 1), next);
    builder.SetInsertPoint(next);
  }
  builder.CreateBr(frame.going_to(step));
  return {};
}

}  // namespace wavekiln::emu::jit
