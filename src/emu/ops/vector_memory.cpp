// Flat, global, scratch and buffer instructions: four ways of addressing, crossed with one list of
// loads, stores and atomics.
#include "emu/interpreter/atomics.h"
#include "emu/lower/addressing.h"
#include "emu/lower/memory_op.h"
#include "emu/lower/rows.h"
#include "emu/ops/ops.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

struct Addressing {
  std::string_view prefix;
  void (*locate)(Emitter&, MicroOp);
  Field destination;
};

constexpr Addressing addressings[] = {
    {"flat_", address_flat, Field::vdst},
    {"global_", address_global, Field::vdst},
    {"scratch_", address_scratch, Field::vdst},
    {"buffer_", address_buffer, Field::vdata},
};

constexpr TransferOp loads[] = {
    {"ubyte", &transfer_u8},
    {"sbyte", &transfer_i8},
    {"ushort", &transfer_u16},
    {"sshort", &transfer_i16},
    {"dword", &transfer_b32},
    {"dwordx2", &transfer_b64},
    {"dwordx3", &transfer_b96},
    {"dwordx4", &transfer_b128},
    {"ubyte_d16", &transfer_u8, Half::low},
    {"ubyte_d16_hi", &transfer_u8, Half::high},
    {"sbyte_d16", &transfer_i8, Half::low},
    {"sbyte_d16_hi", &transfer_i8, Half::high},
    {"short_d16", &transfer_u16, Half::low},
    {"short_d16_hi", &transfer_u16, Half::high},
};

constexpr TransferOp stores[] = {
    {"byte", &transfer_u8},
    {"short", &transfer_u16},
    {"dword", &transfer_b32},
    {"dwordx2", &transfer_b64},
    {"dwordx3", &transfer_b96},
    {"dwordx4", &transfer_b128},
    {"byte_d16_hi", &transfer_u8, Half::high},
    {"short_d16_hi", &transfer_u16, Half::high},
};

Lowering atomic_lowering(const Addressing& addressing, const AtomicOp& op) {
  return [&](Emitter& emitter) {
    const bool flushes =
        emitter.processor().flushes_in_memory_atomics() && op.flushing.primitive != nullptr;
    const Atomic& operation = flushes ? op.flushing : op.atomic;
    const unsigned dwords = operation.signature.result.dwords();
    const unsigned operands = operation.signature.operand_count - 1;
    const Row data = emitter.vgpr(Field::vdata, operands * dwords);
    const auto last = static_cast<Row>(data + (operands - 1) * dwords);
    std::optional<Row> result;
    if (returns_old(emitter)) result = emitter.vgpr(addressing.destination, dwords);
    emit_atomic(emitter, addressing.locate, operation, {data, last}, result);
  };
}

constexpr TransferOp sized_in_bits[] = {
    {"b8", &transfer_u8}, {"b32", &transfer_b32}, {"b64", &transfer_b64}, {"b128", &transfer_b128}};

// gfx1250's copies between memory and LDS, where each lane has an address in both.
Lowering copy_lowering(const Transfer& transfer, bool is_to_lds) {
  return [&transfer, is_to_lds](Emitter& emitter) {
    const Locator in_memory = address_global;
    const Locator in_lds = [&](Emitter& emitter, MicroOp access) {
      access.offset = signed_offset(emitter);
      address_lds_at(emitter, access, emitter.vgpr(is_to_lds ? Field::vdst : Field::vdata));
    };
    const Row carried = emitter.temporary(transfer.dwords());
    (is_to_lds ? in_memory : in_lds)(emitter, {.bytes = transfer.bytes});
    emit_load(emitter, transfer, carried);
    (is_to_lds ? in_lds : in_memory)(emitter, {.bytes = transfer.bytes, .is_store = true});
    emit_store(emitter, transfer, carried);
  };
}

// scalar[0] is the word that places a workgroup in its cluster.
unsigned number_in_cluster(const Wave& wave, const Step& step) {
  const u32 place = wave.read<u32>(step.scalar[0]);
  unsigned number = 0;
  for (const unsigned axis : {2, 1, 0})
    number = number * (bit_field(place, 12 + 4 * axis, 4) + 1) + bit_field(place, 4 * axis, 4);
  return number;
}

// M0 has a bit for each workgroup that is to get the data. With none, it is for the one that asks.
void idle_unless_receiving(Wave& wave, const Step& step) {
  const u32 receivers = bit_field(wave.get<u32>(slot::m0), 0, 16);
  if (wave.shared.cluster_barrier == nullptr || receivers == 0) return;
  if (bit_field(receivers, number_in_cluster(wave, step), 1) == 0) wave.set_mask(slot::exec, 0);
}

Lowering multicast_lowering(const Transfer& transfer) {
  return [copy = copy_lowering(transfer, true)](Emitter& emitter) {
    override_exec(emitter, all_lanes);
    emitter.emit(
        plain<idle_unless_receiving, {.reads = state::m0 | state::exec, .writes = state::exec}>,
        {.scalar = {in_slots(slot::first_ttmp + 6)}});
    copy(emitter);
    restore_exec(emitter);
  };
}

// It asks to be woken when the memory changes, so the wave is waiting for another.
Lowering monitor_lowering(const Locator& locate, const TransferOp& op) {
  return [load = load_lowering(locate, op, Field::vdst)](Emitter& emitter) {
    emit_poll(emitter);
    load(emitter);
  };
}

// A block is 32 VGPRs, of which M0 says which to move.
constexpr unsigned block_dwords = 32;

const Step* skip_unless_chosen(Wave& wave, const Step& step) {
  return bit_field(wave.get<u32>(slot::m0), step.offset, 1) != 0 ? step.next() : step.target;
}

void if_chosen(Emitter& emitter, Row index, auto emit) {
  const Label after = emitter.new_label();
  emitter.emit(plain<skip_unless_chosen, {OpKind::skip, state::m0}>,
               {.offset = index, .label = after});
  emit();
  emitter.emit_label(after);
}

Lowering block_lowering(const Addressing& addressing, bool is_store) {
  return [&addressing, is_store](Emitter& emitter) {
    const Row block = emitter.vgpr(is_store ? Field::vdata : Field::vdst, block_dwords);
    // The address may be in the block.
    const Row first = is_store ? block : emitter.temporary(block_dwords);
    for (Row index = 0; index < block_dwords; ++index) {
      if_chosen(emitter, index, [&] {
        // Its temporary rows are free again for the next.
        Emitter part = emitter.for_part(emitter.instruction(), emitter.mode());
        addressing.locate(part, {.offset = 4 * index, .bytes = 4, .is_store = is_store});
        (is_store ? emit_store : emit_load)(emitter, transfer_b32, first + index);
      });
    }
    for (Row index = 0; index < block_dwords && !is_store; ++index)
      if_chosen(emitter, index, [&] { copy_rows(emitter, block + index, first + index); });
  };
}

}  // namespace

// The decoder knows which of these combinations exist.
void add_vector_memory_ops(Lowerings& table) {
  for (const Addressing& addressing : addressings) {
    const auto [prefix, locate, destination] = addressing;
    for (const TransferOp& op : loads)
      table.add(cat(prefix, "load_", op.name), load_lowering(locate, op, destination));
    for (const TransferOp& op : stores)
      table.add(cat(prefix, "store_", op.name), store_lowering(locate, op, Field::vdata));
    for (const AtomicOp& op : memory_atomics())
      table.add(cat(prefix, "atomic_", op.name), atomic_lowering(addressing, op));
    table.add(cat(prefix, "load_block"), block_lowering(addressing, false));
    table.add(cat(prefix, "store_block"), block_lowering(addressing, true));
  }
  for (const TransferOp& op : sized_in_bits) {
    // Each workgroup that shares a cluster's load asks for it too, so it may as well load alone.
    table.add(cat("cluster_load_", op.name), load_lowering(address_global, op, Field::vdst));
    table.add(cat("cluster_load_async_to_lds_", op.name), multicast_lowering(*op.transfer));
    table.add(cat("global_load_async_to_lds_", op.name), copy_lowering(*op.transfer, true));
    table.add(cat("global_store_async_from_lds_", op.name), copy_lowering(*op.transfer, false));
    table.add(cat("global_load_monitor_", op.name), monitor_lowering(address_global, op));
    table.add(cat("flat_load_monitor_", op.name), monitor_lowering(address_flat, op));
  }
  const TransferOp dword{"", &transfer_b32};
  table.add("global_load_dword_addtid", load_lowering(address_global_by_lane, dword, Field::vdst));
  table.add("global_store_dword_addtid",
            store_lowering(address_global_by_lane, dword, Field::vdata));
  // These are how a kernel acquires what other workgroups wrote.
  for (const char* name : {"buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_invl2", "buffer_inv",
                           "buffer_gl0_inv", "buffer_gl1_inv", "global_inv", "global_wbinv"})
    table.add(name, emit_poll);
}

}  // namespace wavekiln::emu
