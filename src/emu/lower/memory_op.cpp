#include "emu/lower/memory_op.h"

#include "emu/lower/addressing.h"
#include "emu/lower/rows.h"

namespace wavekiln::emu {
namespace {

// The host keeps loads and stores in order, except a load after a store; the fence covers that.
void poll(Wave& wave, const Step& /*step*/) {
  wave.turn.polled = true;
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

void load_into_lds(Emitter& emitter, const Transfer& transfer) {
  const Row loaded = emitter.temporary(transfer.dwords());
  emit_load(emitter, transfer, loaded);
  const Transfer& whole_dwords = transfer.bytes < 4 ? transfer_b32 : transfer;
  address_lds_by_lane(emitter, {.bytes = whole_dwords.bytes, .is_store = true});
  emit_store(emitter, whole_dwords, loaded);
}

}  // namespace

void report_residency(Emitter& emitter, unsigned data_dwords) {
  if (!emitter.has(isa::has_texture_fail)) return;
  copy_rows(emitter, emitter.vgpr(Field::vdata, data_dwords + 1) + data_dwords, row::zero);
}

void emit_poll(Emitter& emitter) { emitter.emit(plain<poll, {}, Fusion::Form::pause>); }

void emit_load(Emitter& emitter, const Transfer& transfer, Row to) {
  emitter.emit(*transfer.load,
               {.dst = rows(to, transfer.dwords()), .shortcuts = &transfer.load_shortcuts});
}

void emit_store(Emitter& emitter, const Transfer& transfer, Row from) {
  emitter.emit(*transfer.store,
               {.src = {rows(from, transfer.dwords())}, .shortcuts = &transfer.store_shortcuts});
}

Lowering load_lowering(const Locator& locate, const TransferOp& op, Field destination) {
  return [=](Emitter& emitter) {
    if (is_coherent(emitter)) emit_poll(emitter);
    locate(emitter, {.bytes = op.transfer->bytes});
    if (emitter.has(isa::loads_to_lds)) return load_into_lds(emitter, *op.transfer);
    const Row to = emitter.vgpr(destination, op.transfer->dwords());
    const Row loaded = op.half == Half::both ? to : emitter.temporary();
    emit_load(emitter, *op.transfer, loaded);
    report_residency(emitter, op.transfer->dwords());
    if (op.half == Half::both) return;
    const Row rest = emitter.loads_keep_other_half() ? to : row::zero;
    copy_rows(emitter, to,
              replace_part(emitter, loaded, rest, op.half == Half::low ? low_half : high_half));
  };
}

Lowering store_lowering(const Locator& locate, const TransferOp& op, Field source) {
  return [=](Emitter& emitter) {
    Row from = emitter.vgpr(source, op.transfer->dwords());
    if (op.half == Half::high) from = read_part(emitter, from, high_half);
    locate(emitter, {.bytes = op.transfer->bytes, .is_store = true});
    emit_store(emitter, *op.transfer, from);
  };
}

void emit_atomic(Emitter& emitter, const Locator& locate, const Atomic& atomic,
                 std::array<Row, 2> operands, std::optional<Row> result) {
  const u8 bytes = atomic.signature.result.bits / 8;
  if (result) emit_poll(emitter);
  locate(emitter, {.bytes = bytes, .is_store = true});
  MicroOp update{.dst = rows(result.value_or(row::staging), bytes / 4), .bytes = bytes};
  for (unsigned index = 0; index + 1 < atomic.signature.operand_count; ++index)
    update.src[index] = rows(operands[index], bytes / 4);
  emitter.emit(*atomic.primitive, update);
}

}  // namespace wavekiln::emu
