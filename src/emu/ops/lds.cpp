// The instructions that read and write the workgroup's local data share.
#include "emu/lower/addressing.h"
#include "emu/lower/memory_op.h"
#include "emu/lower/rows.h"
#include "emu/ops/ops.h"
#include "emu/semantics/atomic.h"
#include "emu/semantics/floating.h"
#include "emu/semantics/integer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr TransferOp reads[] = {
    {"u8", &transfer_u8},
    {"i8", &transfer_i8},
    {"u16", &transfer_u16},
    {"i16", &transfer_i16},
    {"b32", &transfer_b32},
    {"b64", &transfer_b64},
    {"b96", &transfer_b96},
    {"b128", &transfer_b128},
    {"u8_d16", &transfer_u8, Half::low},
    {"u8_d16_hi", &transfer_u8, Half::high},
    {"i8_d16", &transfer_i8, Half::low},
    {"i8_d16_hi", &transfer_i8, Half::high},
    {"u16_d16", &transfer_u16, Half::low},
    {"u16_d16_hi", &transfer_u16, Half::high},
};

constexpr TransferOp writes[] = {
    {"b8", &transfer_u8},
    {"b16", &transfer_u16},
    {"b32", &transfer_b32},
    {"b64", &transfer_b64},
    {"b96", &transfer_b96},
    {"b128", &transfer_b128},
    {"b8_d16_hi", &transfer_u8, Half::high},
    {"b16_d16_hi", &transfer_u16, Half::high},
};

// The paired instructions count their two offsets in units of `stride` elements.
Locator one_of_pair(Field offset, unsigned stride, Row addresses) {
  return [=](Emitter& emitter, MicroOp access) {
    access.offset = static_cast<i32>(emitter.bits(offset) * stride * access.bytes);
    address_lds_at(emitter, access, addresses);
  };
}

Lowering read_pair(const Transfer& transfer, unsigned stride) {
  return [&transfer, stride](Emitter& emitter) {
    const unsigned dwords = transfer.dwords();
    Row to = emitter.vgpr(Field::vdst, 2 * dwords);
    Row address = emitter.vgpr(Field::addr);
    const bool first_overwrites_address = address >= to && address < to + dwords;
    if (first_overwrites_address) address = compute(emitter, simd<move<u32>>, {address});
    for (const Field offset : {Field::offset0, Field::offset1}) {
      one_of_pair(offset, stride, address)(emitter, {.bytes = transfer.bytes});
      emit_load(emitter, transfer, std::exchange(to, to + dwords));
    }
  };
}

Lowering write_pair(const Transfer& transfer, unsigned stride) {
  return [&transfer, stride](Emitter& emitter) {
    // When the offsets are equal, the manuals say that the first counts. RDNA 4 keeps the second.
    std::array order{std::pair{Field::offset1, Field::data1},
                     std::pair{Field::offset0, Field::data0}};
    if (emitter.processor().family >= Family::rdna4) std::swap(order[0], order[1]);
    for (const auto& [offset, data] : order) {
      one_of_pair(offset, stride, emitter.vgpr(Field::addr))(
          emitter, {.bytes = transfer.bytes, .is_store = true});
      emit_store(emitter, transfer, emitter.vgpr(data, transfer.dwords()));
    }
  };
}

Lowering exchange_pair(const Atomic& exchange, unsigned stride) {
  return [&exchange, stride](Emitter& emitter) {
    const unsigned dwords = exchange.signature.result.dwords();
    const Row old = emitter.temporary(2 * dwords);
    const Row address = emitter.vgpr(Field::addr);
    emit_atomic(emitter, one_of_pair(Field::offset0, stride, address), exchange,
                {emitter.vgpr(Field::data0, dwords)}, old);
    emit_atomic(emitter, one_of_pair(Field::offset1, stride, address), exchange,
                {emitter.vgpr(Field::data1, dwords)}, old + dwords);
    write_destination(emitter, old, 2 * dwords);
  };
}

// A "src2" instruction finds its operand in LDS too, a signed 15-bit number of dwords from what it
// changes. That number is the offset, or if the offset's top bit is set, the top of the address.
u32 changed_address(u32 address, Uniform<u32> offset) {
  return offset.value >> 15 != 0 ? bit_field(address, 0, 17) : address;
}

u32 operand_address(u32 address, Uniform<u32> offset) {
  const u32 distance = offset.value >> 15 != 0 ? address >> 17 : offset.value;
  return changed_address(address, offset) + 4 * keep_low(from_bits<i32>(distance), 15);
}

Lowering within_lds(Atomic operation) {
  return [=](Emitter& emitter) {
    const auto at = [&](const LaneFunction& address) -> Locator {
      const Row row = compute(emitter, address, {emitter.vgpr(Field::addr)},
                              constant(emitter.bits(Field::offset)));
      return [row](Emitter& emitter, MicroOp access) { address_lds_at(emitter, access, row); };
    };
    const Transfer& transfer = operation.signature.result.bits == 64 ? transfer_b64 : transfer_b32;
    const Row operand = emitter.temporary(transfer.dwords());
    at(serial<operand_address>)(emitter, {.bytes = transfer.bytes});
    emit_load(emitter, transfer, operand);
    emit_atomic(emitter, at(serial<changed_address>), operation, {operand}, std::nullopt);
  };
}

Lowering atomic_lowering(Atomic operation, Atomic flushing) {
  return [=](Emitter& emitter) {
    const unsigned dwords = operation.signature.result.dwords();
    const Row second = emitter.has(Field::data1) ? emitter.vgpr(Field::data1, dwords) : row::zero;
    std::optional<Row> result;
    if (emitter.has(Field::vdst)) result = emitter.vgpr(Field::vdst, dwords);
    const bool flushes = flushing.primitive != nullptr && emitter.mode().flushes_results(true);
    emit_atomic(emitter, address_lds, flushes ? flushing : operation,
                {emitter.vgpr(Field::data0, dwords), second}, result);
  };
}

// Each has a twin that returns the old value. The decoder knows which have a "src2" form.
void add_atomic(Lowerings& table, std::string_view name, std::string_view type, Atomic operation,
                Atomic flushing = {}) {
  table.add(cat("ds_", name, '_', type), atomic_lowering(operation, flushing));
  table.add(cat("ds_", name, "_rtn_", type), atomic_lowering(operation, flushing));
  table.add(cat("ds_", name, "_src2_", type), within_lds(operation));
}

template <class U, class I, class F>
void add_size(Lowerings& table, const Transfer& transfer) {
  const std::string b = cat('b', width<U>);
  const std::string u = cat('u', width<U>);
  const std::string i = cat('i', width<U>);
  const std::string f = cat('f', width<U>);
  table.add("ds_read2_" + b, read_pair(transfer, 1));
  table.add("ds_read2st64_" + b, read_pair(transfer, 64));
  table.add("ds_write2_" + b, write_pair(transfer, 1));
  table.add("ds_write2st64_" + b, write_pair(transfer, 64));

  table.add("ds_wrxchg2_rtn_" + b, exchange_pair(atomic<exchange<U>>, 1));
  table.add("ds_wrxchg2st64_rtn_" + b, exchange_pair(atomic<exchange<U>>, 64));
  table.add("ds_write_src2_" + b, within_lds(atomic<exchange<U>>));
  table.add("ds_wrxchg_rtn_" + b, atomic_lowering(atomic<exchange<U>>, {}));
  add_atomic(table, "add", u, atomic<add<U>>);
  add_atomic(table, "sub", u, atomic<subtract<U>>);
  add_atomic(table, "rsub", u, atomic<subtract_reversed<U>>);
  add_atomic(table, "inc", u, atomic<increment_to_limit<U>>);
  add_atomic(table, "dec", u, atomic<decrement_from_limit<U>>);
  add_atomic(table, "min", u, atomic<min<U>>);
  add_atomic(table, "min", i, atomic<min<I>>);
  add_atomic(table, "min", f, atomic<min<F>>);
  add_atomic(table, "max", u, atomic<max<U>>);
  add_atomic(table, "max", i, atomic<max<I>>);
  add_atomic(table, "max", f, atomic<max<F>>);
  add_atomic(table, "and", b, atomic<bit_and<U>>);
  add_atomic(table, "or", b, atomic<bit_or<U>>);
  add_atomic(table, "xor", b, atomic<bit_xor<U>>);
  add_atomic(table, "mskor", b, atomic<clear_and_set<U>>);
  add_atomic(table, "cmpst", b, atomic<compare_and_swap<U>>);
  add_atomic(table, "cmpst", f, atomic<compare_and_swap<F>>);
  // RDNA 3 renamed these because it turned their operands round.
  add_atomic(table, "cmpstore", b, atomic<swap_if_equal<U>>);
  add_atomic(table, "cmpstore", f, atomic<swap_if_equal<F>>);
  add_atomic(table, "min_num", f, atomic<min_number<F>>);
  add_atomic(table, "max_num", f, atomic<max_number<F>>);
}

// ds_append and ds_consume move one counter by the number of active lanes.
template <int Direction>
void count_lanes(Wave& wave, const Step& step) {
  const u32 offset = (wave.get<u16>(slot::m0) + step.offset) & ~3U;
  const Region& lds = wave.memory.lds;
  u32 old = 0;
  if (fits(offset, 4, lds.size)) {
    old = load<u32>(pointer_to(lds.base + offset));
    store<u32>(pointer_to(lds.base + offset), old + Direction * std::popcount(wave.exec()));
  }
  for_each_lane_in(wave.exec(), [&](unsigned lane) { wave.rows[step.dst][lane] = old; });
}

template <int Direction>
void lower_count_lanes(Emitter& emitter) {
  refuse_gds(emitter);
  emitter.emit(
      plain<count_lanes<Direction>, {.reads = state::m0 | state::memory, .writes = state::memory}>,
      {.dst = emitter.vgprs(Field::vdst), .offset = static_cast<i32>(emitter.bits(Field::offset))});
}

// It counts once the wave's copies to and from LDS are done, which here is at once.
void lower_arrival_after_copies(Emitter& emitter) {
  emit_atomic(emitter, address_lds, atomic<arrive_at_barrier>, {broadcast(emitter, constant(1), 2)},
              std::nullopt);
}

}  // namespace

void add_lds_ops(Lowerings& table) {
  for (const TransferOp& op : reads) {
    table.add(cat("ds_read_", op.name), load_lowering(address_lds, op, Field::vdst));
  }
  for (const TransferOp& op : writes) {
    table.add(cat("ds_write_", op.name), store_lowering(address_lds, op, Field::data0));
  }
  add_size<u32, i32, f32>(table, transfer_b32);
  add_size<u64, i64, f64>(table, transfer_b64);
  add_atomic(table, "add", "f32", atomic<add<f32>>, atomic<flushed_add>);
  add_atomic(table, "add", "f64", atomic<add<f64>>);
  add_atomic(table, "pk_add", "f16", atomic<add_f16_pairs>);
  add_atomic(table, "pk_add", "bf16", atomic<add_bf16_pairs>);
  add_atomic(table, "cond_sub", "u32", atomic<subtract_if_enough>);
  add_atomic(table, "sub_clamp", "u32", atomic<subtract_saturating<u32>>);
  table.add({
      {"ds_condxchg32_rtn_b64", atomic_lowering(atomic<exchange_marked_halves>, {})},
      {"ds_wrap_rtn_b32", atomic_lowering(atomic<subtract_or_add>, {})},
      {"ds_read_addtid_b32", load_lowering(address_lds_by_lane, {"", &transfer_b32}, Field::vdst)},
      {"ds_write_addtid_b32",
       store_lowering(address_lds_by_lane, {"", &transfer_b32}, Field::data0)},
      {"ds_atomic_barrier_arrive_rtn_b64", atomic_lowering(atomic<arrive_at_barrier>, {})},
      {"ds_atomic_async_barrier_arrive_b64", lower_arrival_after_copies},
      {"ds_append", lower_count_lanes<1>},
      {"ds_consume", lower_count_lanes<-1>},
  });
}

}  // namespace wavekiln::emu
