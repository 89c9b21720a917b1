#include "emu/memory/lowering.h"

#include "emu/exec/rows.h"

namespace wavekiln::emu {
namespace {

// The host keeps loads and stores in order, except a load after a store; the fence covers that.
void poll(Wave& wave, const Step& /*step*/) {
  wave.polled = true;
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace

void emit_poll(Emitter& emitter) { emitter.emit(plain<poll>); }

Lowering load_lowering(Locator locate, const TransferOp& op, Field destination) {
  return [=](Emitter& emitter) {
    if (has_glc(emitter)) emit_poll(emitter);
    locate(emitter, {.bytes = op.transfer->bytes});
    const Row to = emitter.vgpr(destination, op.transfer->dwords());
    const Row loaded = op.half == Half::both ? to : emitter.temporary();
    emitter.emit(op.transfer->load, {.dst = loaded});
    if (op.half == Half::both) return;
    copy_rows(emitter, to,
              replace_part(emitter, loaded, to, op.half == Half::low ? low_half : high_half));
  };
}

Lowering store_lowering(Locator locate, const TransferOp& op, Field source) {
  return [=](Emitter& emitter) {
    locate(emitter, {.bytes = op.transfer->bytes, .is_store = true});
    Row from = emitter.vgpr(source, op.transfer->dwords());
    if (op.half == Half::high) from = read_part(emitter, from, high_half);
    emitter.emit(op.transfer->store, {.src = {from}});
  };
}

void emit_atomic(Emitter& emitter, Locator locate, const Atomic& atomic,
                 std::array<Row, 2> operands, std::optional<Row> result) {
  const u8 bytes = atomic.signature.result.bits / 8;
  if (result) emit_poll(emitter);
  locate(emitter, {.bytes = bytes, .is_store = true});
  emitter.emit(
      atomic.handler,
      {.dst = result.value_or(row::staging), .src = {operands[0], operands[1]}, .bytes = bytes});
}

}  // namespace wavekiln::emu
