#include "emu/lower/scalar_op.h"

#include "emu/semantics/integer.h"

namespace wavekiln::emu {

Lowering scalar_lowering(ScalarFunction function, ScalarSources sources) {
  return [=](Emitter& emitter) {
    const Signature& signature = function.signature;
    MicroOp op{function.primitive};
    for (unsigned index = 0; index < signature.operand_count; ++index)
      op.scalar[index] = emitter.scalar(sources[index], signature.parameters[index]);
    if (signature.result.bits != 0) op.dst = emitter.sgprs(Field::sdst, signature.result.dwords());
    emitter.emit(op);
  };
}

void add_ops(Lowerings& table, std::span<const ScalarOp> ops) {
  for (const ScalarOp& op : ops) table.add(op.name, scalar_lowering(op.function, op.sources));
}

void emit_scalar_move(Emitter& emitter, Place to, Scalar from) {
  emitter.emit(*scalar<sem::move<u64>>.primitive, {.dst = to, .scalar = {from}});
}

}  // namespace wavekiln::emu
