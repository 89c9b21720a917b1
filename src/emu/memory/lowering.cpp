#include "emu/memory/lowering.h"

#include "emu/exec/rows.h"
#include "emu/memory/locate.h"

namespace wavekiln::emu {
namespace {

// The host keeps loads and stores in order, except a load after a store; the fence covers that.
void poll(Wave& wave, const Step& /*step*/) {
  wave.polled = true;
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

u32 dword_of_lane(LaneId lane) { return 4 * lane.value; }

// The instruction's offset applies to both addresses.
void load_into_lds(Emitter& emitter, const Transfer& transfer) {
  if (transfer.dwords() > 1) emitter.unsupported("with the lds bit");
  const Row loaded = emitter.temporary();
  emitter.emit(transfer.load, {.dst = loaded});
  locate_lds_by_lane(emitter, {.offset = memory_offset(emitter), .bytes = 4, .is_store = true});
  emitter.emit(transfer_b32.store, {.src = {loaded}});
}

}  // namespace

i32 memory_offset(const Emitter& emitter) {
  return sem::keep_low<i32>(static_cast<i32>(emitter.bits(Field::offset)), 13);
}

void locate_lds_by_lane(Emitter& emitter, Step access) {
  access.scalar = {{{.slot = slot::m0}, no_lds_limit}};
  access.src[0] = compute(emitter, simd<dword_of_lane>, {});
  emitter.emit(locate_lds, access);
}

void emit_poll(Emitter& emitter) { emitter.emit(plain<poll>); }

Lowering load_lowering(Locator locate, const TransferOp& op, Field destination) {
  return [=](Emitter& emitter) {
    if (is_coherent(emitter)) emit_poll(emitter);
    locate(emitter, {.bytes = op.transfer->bytes});
    if (emitter.has(isa::loads_to_lds)) return load_into_lds(emitter, *op.transfer);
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
