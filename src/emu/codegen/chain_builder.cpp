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
  for (const Recipe& segment : request.segments) {
    if (segment.outline.is_loop) {
      TRY(build_whole_loop(segment, library, frame));
    } else if (const u16 length = segment.outline.stretch_length) {
      TRY(build_stretch({&segment, length}, library, frame, frame.refusing(step)));
      slots.forget();
    } else if (!segment.outline.has_one_batch) {
      TRY(build_segment(segment, library,
                        {frame, slots, frame.refusing(step), frame.abandoning(step)}));
    }
    step += segment.outline.step_count;
    if (!segment.outline.ends_with_branch) continue;
    llvm::BasicBlock* next = frame.new_block();
    builder.CreateCondBr(is_branch_taken(segment.outline, builder, slots),
                         frame.branching_by(step - 1), next);
    builder.SetInsertPoint(next);
  }
  builder.CreateBr(frame.going_to(step));
  return {};
}

}  // namespace wavekiln::emu::jit
