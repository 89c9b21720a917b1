// Flat, global, scratch and buffer instructions: four ways of addressing, crossed with one list of
// loads, stores and atomics.
#include "emu/memory/locate.h"
#include "emu/memory/lowering.h"
#include "emu/ops/ops.h"
#include "emu/semantics/atomic.h"
#include "emu/semantics/bitwise.h"
#include "emu/semantics/floating.h"
#include "emu/semantics/integer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

std::array<Row, 3> wide_address(const Emitter& emitter) {
  const Row low = emitter.vgpr(Field::vaddr, 2);
  return {low, static_cast<Row>(low + 1)};
}

void flat(Emitter& emitter, Step access) {
  access.src = wide_address(emitter);
  access.offset = static_cast<i32>(bit_field(emitter.bits(Field::offset), 0, 12));
  emitter.emit(
      emitter.processor().has_scratch_offset() ? locate_flat_by_scratch_offset : locate_flat,
      access);
}

void global(Emitter& emitter, Step access) {
  access.scalar[0] = emitter.scalar(Field::saddr, type_of<u64>);
  access.src = emitter.has(Field::saddr)
                   ? std::array{emitter.vgpr(Field::vaddr), row::zero, row::zero}
                   : wide_address(emitter);
  access.offset = memory_offset(emitter);
  emitter.emit(locate_global, access);
}

void scratch(Emitter& emitter, Step access) {
  access.scalar[0] = emitter.scalar(Field::saddr, type_of<u32>);
  access.src[0] = emitter.has(Field::vaddr) ? emitter.vgpr(Field::vaddr) : row::zero;
  access.offset = memory_offset(emitter);
  emitter.emit(locate_scratch, access);
}

void buffer(Emitter& emitter, Step access) {
  if (emitter.has(isa::has_texture_fail)) emitter.unsupported("with the tfe bit");
  // With both, the index comes first.
  const unsigned indices = emitter.has(isa::has_vgpr_index) ? 1 : 0;
  if (indices != 0) access.src[1] = emitter.vgpr(Field::vaddr);
  if (emitter.has(isa::has_vgpr_offset))
    access.src[0] = emitter.vgpr(Field::vaddr, indices + 1) + indices;
  access.scalar = {emitter.scalar(Field::soffset, type_of<u32>),
                   {.slot = emitter.sgpr(Field::srsrc, 4)}};
  access.offset = memory_offset(emitter);
  emitter.emit(locate_in_buffer, access);
}

struct Addressing {
  std::string_view prefix;
  Locator locate;
  Field destination;
  bool has_atomics = true;
};

constexpr Addressing addressings[] = {
    {"flat_", flat, Field::vdst},
    {"global_", global, Field::vdst},
    {"scratch_", scratch, Field::vdst, false},
    {"buffer_", buffer, Field::vdata},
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

template <class U, class I = std::make_signed_t<U>>
constexpr std::pair<std::string_view, Atomic> atomics[] = {
    {"swap", atomic<exchange<U>>},
    {"cmpswap", atomic<compare_and_swap<U>>},
    {"add", atomic<add<U>>},
    {"sub", atomic<subtract<U>>},
    {"smin", atomic<min<I>>},
    {"umin", atomic<min<U>>},
    {"smax", atomic<max<I>>},
    {"umax", atomic<max<U>>},
    {"and", atomic<bit_and<U>>},
    {"or", atomic<bit_or<U>>},
    {"xor", atomic<bit_xor<U>>},
    {"inc", atomic<increment_to_limit<U>>},
    {"dec", atomic<decrement_from_limit<U>>},
};

constexpr std::pair<std::string_view, Atomic> float_atomics[] = {
    {"add_f64", atomic<add<f64>>},           {"min_f64", atomic<min<f64>>},
    {"max_f64", atomic<max<f64>>},           {"pk_add_f16", atomic<add_f16_pairs>},
    {"pk_add_bf16", atomic<add_bf16_pairs>},
};

Lowering atomic_lowering(const Addressing& addressing, const Atomic& operation) {
  return [&](Emitter& emitter) {
    const unsigned dwords = operation.signature.result.dwords();
    const unsigned operands = operation.signature.operand_count - 1;
    // cmpswap has the new value first and the expected one after it.
    const Row data = emitter.vgpr(Field::vdata, operands * dwords);
    const auto last = static_cast<Row>(data + (operands - 1) * dwords);
    std::optional<Row> result;
    if (has_glc(emitter)) result = emitter.vgpr(addressing.destination, dwords);
    emit_atomic(emitter, addressing.locate, operation, {last, data}, result);
  };
}

Lowering float_add_lowering(const Addressing& addressing) {
  return [&](Emitter& emitter) {
    const bool flushes = emitter.processor().flushes_in_memory_atomics();
    atomic_lowering(addressing, flushes ? atomic<flushed_add> : atomic<add<f32>>)(emitter);
  };
}

}  // namespace

void add_vector_memory_ops(OpcodeTable& table) {
  for (const Addressing& addressing : addressings) {
    const auto [prefix, locate, destination, has_atomics] = addressing;
    for (const TransferOp& op : loads) {
      table.emplace(cat(prefix, "load_", op.name), load_lowering(locate, op, destination));
      // CDNA 3 spells the lds bit in the mnemonic.
      if (op.half == Half::both && op.transfer->bytes <= 4) {
        table.emplace(cat(prefix, "load_lds_", op.name), load_lowering(locate, op, destination));
      }
    }
    for (const TransferOp& op : stores) {
      table.emplace(cat(prefix, "store_", op.name), store_lowering(locate, op, Field::vdata));
    }
    if (!has_atomics) continue;
    for (const auto& [name, operation] : atomics<u32>) {
      table.emplace(cat(prefix, "atomic_", name), atomic_lowering(addressing, operation));
    }
    for (const auto& [name, operation] : atomics<u64>) {
      table.emplace(cat(prefix, "atomic_", name, "_x2"), atomic_lowering(addressing, operation));
    }
    for (const auto& [name, operation] : float_atomics) {
      table.emplace(cat(prefix, "atomic_", name), atomic_lowering(addressing, operation));
    }
    table.emplace(cat(prefix, "atomic_add_f32"), float_add_lowering(addressing));
  }
  // These are how a kernel acquires what other workgroups wrote.
  for (const char* name : {"wbinvl1", "wbinvl1_vol", "invl2", "inv"})
    table.emplace(cat("buffer_", name), emit_poll);
}

}  // namespace wavekiln::emu
