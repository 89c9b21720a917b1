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

bool emit_along_progression(Emitter& emitter, const Shortcuts& shortcuts, Step step) {
  const Progressions& known = emitter.translation().known;
  const auto stride =
      known.stride_of(step.src[1]) == 0 ? known.stride_of(step.src[0]) : std::nullopt;
  const bool is_uniform = stride == 0 && !step.is_store;
  // A temporary stands for half of a register, whose other half is needed too.
  if (!emitter.follows_progressions() || step.dst < row::first_vgpr ||
      (stride != step.bytes && !is_uniform))
    return false;
  step.src = {first_lane_slot(step.src[0]), first_lane_slot(step.src[1])};
  step.scalar[1] = emitter.keep(plan_retreat(emitter));
  emitter.emit(is_uniform ? shortcuts.uniform : shortcuts.contiguous, step);
  emitter.translation().use.named =
      step.is_store ? vgprs_in(step.dst, divide_up(step.bytes, 4)) : 0;
  return true;
}

// Follows a locator. An observer's has another handler, and so sees every access.
void emit_move(Emitter& emitter, const Handlers& move, const Shortcuts& shortcuts, Row data) {
  if (auto locator =
          emitter.take_last_if({locate_global, locate_flat, locate_flat_by_scratch_offset})) {
    locator->dst = data;
    if (emit_along_progression(emitter, shortcuts, *locator)) return;
    emitter.emit(shortcuts.if_regular, *locator);
    emitter.emit(locator->run, *locator);
  }
  emitter.emit(move, {.dst = data, .src = {data}});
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
    emit_move(emitter, op.transfer->load, op.transfer->loading, loaded);
    report_residency(emitter, op.transfer->dwords());
    if (op.half == Half::both) return;
    const Row rest = emitter.loads_keep_other_half() ? to : row::zero;
    copy_rows(emitter, to,
              replace_part(emitter, loaded, rest, op.half == Half::low ? low_half : high_half));
  };
}

Lowering store_lowering(const Locator& locate, const TransferOp& op, Field source) {
  return [=](Emitter& emitter) {
    Row from = emitter.source_vgpr(source, op.transfer->dwords());
    if (op.half == Half::high) from = read_part(emitter, from, high_half);
    locate(emitter, {.bytes = op.transfer->bytes, .is_store = true});
    emit_move(emitter, op.transfer->store, op.transfer->storing, from);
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
