#include "emu/memory/lowering.h"

#include "emu/exec/rows.h"
#include "emu/memory/addressing.h"
#include "emu/memory/locate.h"

namespace wavekiln::emu {
namespace {

// The host keeps loads and stores in order, except a load after a store; the fence covers that.
void poll(Wave& wave, const Step& /*step*/) {
  wave.polled = true;
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

// An observer's locator has another handler, and so sees every access.
void add_shortcut(Emitter& emitter, const Handlers& shortcut, Row data) {
  emitter.precede_last({locate_global, locate_flat, locate_flat_by_scratch_offset}, shortcut, data);
}

void load_into_lds(Emitter& emitter, const Transfer& transfer) {
  const Row loaded = emitter.temporary(transfer.dwords());
  emitter.emit(transfer.load, {.dst = loaded});
  const Transfer& whole_dwords = transfer.bytes < 4 ? transfer_b32 : transfer;
  address_lds_by_lane(emitter, {.bytes = whole_dwords.bytes, .is_store = true});
  emitter.emit(whole_dwords.store, {.src = {loaded}});
}

}  // namespace

void report_residency(Emitter& emitter, unsigned data_dwords) {
  if (!emitter.has(isa::has_texture_fail)) return;
  copy_rows(emitter, emitter.vgpr(Field::vdata, data_dwords + 1) + data_dwords, row::zero);
}

void emit_poll(Emitter& emitter) { emitter.emit(plain<poll>); }

Lowering load_lowering(const Locator& locate, const TransferOp& op, Field destination) {
  return [=](Emitter& emitter) {
    if (is_coherent(emitter)) emit_poll(emitter);
    locate(emitter, {.bytes = op.transfer->bytes});
    if (emitter.has(isa::loads_to_lds)) return load_into_lds(emitter, *op.transfer);
    const Row to = emitter.vgpr(destination, op.transfer->dwords());
    const Row loaded = op.half == Half::both ? to : emitter.temporary();
    add_shortcut(emitter, op.transfer->load_at_once, loaded);
    emitter.emit(op.transfer->load, {.dst = loaded});
    report_residency(emitter, op.transfer->dwords());
    if (op.half == Half::both) return;
    copy_rows(emitter, to,
              replace_part(emitter, loaded, to, op.half == Half::low ? low_half : high_half));
  };
}

Lowering store_lowering(const Locator& locate, const TransferOp& op, Field source) {
  return [=](Emitter& emitter) {
    Row from = emitter.vgpr(source, op.transfer->dwords());
    if (op.half == Half::high) from = read_part(emitter, from, high_half);
    locate(emitter, {.bytes = op.transfer->bytes, .is_store = true});
    add_shortcut(emitter, op.transfer->store_at_once, from);
    emitter.emit(op.transfer->store, {.src = {from}});
  };
}

void emit_atomic(Emitter& emitter, const Locator& locate, const Atomic& atomic,
                 std::array<Row, 2> operands, std::optional<Row> result) {
  const u8 bytes = atomic.signature.result.bits / 8;
  if (result) emit_poll(emitter);
  locate(emitter, {.bytes = bytes, .is_store = true});
  emitter.emit(
      atomic.handler,
      {.dst = result.value_or(row::staging), .src = {operands[0], operands[1]}, .bytes = bytes});
}

}  // namespace wavekiln::emu
