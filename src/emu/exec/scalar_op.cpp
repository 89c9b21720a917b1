#include "emu/exec/scalar_op.h"

#include "emu/semantics/integer.h"

namespace wavekiln::emu {

Lowering scalar_lowering(ScalarFunction function, ScalarSources sources) {
  return [=](Emitter& emitter) {
    const Signature& signature = function.signature;
    Step step;
    for (unsigned index = 0; index < signature.operand_count; ++index) {
      step.scalar[index] = emitter.scalar(sources[index], signature.parameters[index]);
    }
    if (signature.result.bits != 0) step.dst = emitter.sgpr(Field::sdst, signature.result.dwords());
    emitter.emit(function.handler, step);
  };
}

void add_ops(OpcodeTable& table, std::span<const ScalarOp> ops) {
  for (const ScalarOp& op : ops)
    table.emplace(op.mnemonic, scalar_lowering(op.function, op.sources));
}

void emit_scalar_move(Emitter& emitter, u16 to, Scalar from) {
  emitter.emit(scalar<sem::move<u64>>.handler, {.scalar = {from}, .dst = to});
}

}  // namespace wavekiln::emu
