// Scalar loads, stores and atomics. They ignore the address bits below their size, or below a
// dword.
#include <algorithm>

#include "emu/interpreter/atomics.h"
#include "emu/interpreter/guard.h"
#include "emu/interpreter/locate.h"
#include "emu/lower/addressing.h"
#include "emu/lower/memory_op.h"
#include "emu/lower/rows.h"
#include "emu/memory/buffer_resource.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

constexpr u64 aligned_for(u64 bytes, u64 address) {
  return address & (0 - std::min<u64>(bytes, 4));
}

template <u64 OffsetUnit>
u64 unchecked_address(const Wave& wave, const Step& step) {
  return wave.get<u64>(step.scalar[1].slot) + wave.read<u32>(step.scalar[0]) * OffsetUnit +
         step.offset;
}

// Each way of addressing gives the bytes that are in range, which it has checked.

std::span<std::byte> checked(Wave& wave, const Step& step, u64 address, u64 bytes) {
  address = aligned_for(bytes, address);
  require_region(wave, step, address, bytes, first_lane(wave.exec()));
  return {pointer_to(address), bytes};
}

template <u64 OffsetUnit>
std::span<std::byte> by_address(Wave& wave, const Step& step, u64 bytes) {
  return checked(wave, step, unchecked_address<OffsetUnit>(wave, step), bytes);
}

std::span<std::byte> in_buffer(Wave& wave, const Step& step, u64 bytes) {
  const auto buffer = wave.get<BufferResource>(step.scalar[1].slot);
  const Processor& processor = *wave.shared.processor;
  const u64 size = buffer.records(processor) * std::max(buffer.stride(processor), 1U);
  const u32 offset = aligned_for(bytes, wave.read<u32>(step.scalar[0]) + step.offset);
  if (offset >= size) return {};
  return checked(wave, step, buffer.base(processor) + offset,
                 std::min(bytes, align_up(size - offset, 4)));
}

// What is out of range reads as zero.
template <auto Locate>
void transfer(Wave& wave, const Step& step) {
  const std::span memory = Locate(wave, step, step.bytes);
  auto* registers =
      reinterpret_cast<std::byte*>(&wave.slots[step.is_store ? step.src[0] : step.dst]);
  if (step.is_store) {
    std::copy_n(registers, memory.size(), memory.begin());
  } else {
    std::fill_n(registers, align_up(step.bytes, 4), std::byte{});
    std::ranges::copy(memory, registers);
  }
}

[[gnu::cold, gnu::noinline]] const Step* load_from_another_region(Wave& wave, const Step& step) {
  transfer<by_address<1>>(wave, step);
  return step.next();
}

// Knowing the size makes the usual loads a single move.
template <unsigned Bytes>
const Step* load_by_address(Wave& wave, const Step& step) {
  const u64 address = aligned_for(Bytes, unchecked_address<1>(wave, step));
  if (!wave.memory.remembered_regions[step.region_hint].holds(address, Bytes)) [[unlikely]] {
    return load_from_another_region(wave, step);
  }
  std::memcpy(&wave.slots[step.dst], pointer_to(address), Bytes);
  return step.next();
}

// Makes the access lane 0's. Only atomics and observers use that: a load or store finds its own.
template <auto Locate>
void locate_scalar(Wave& wave, const Step& step) {
  const std::span memory = Locate(wave, step, step.bytes);
  wave.access.pattern =
      memory.size() == step.bytes ? Access::Pattern::uniform : Access::Pattern::irregular;
  wave.access.first = memory.data();
  wave.access.in_range = {};
}

template <class T>
void extend_sign(Wave& wave, const Step& step) {
  wave.set(step.dst, sem::sign_extend<T>(wave.get<u32>(step.src[0])));
}

void add_scaled_offset(Wave& wave, const Step& step) {
  wave.set(step.dst,
           wave.read<u64>(step.scalar[1]) + u64{wave.read<u32>(step.scalar[0])} * step.bytes);
}

constexpr Behaviour reading{OpKind::transfer, state::memory};
constexpr Behaviour writing{OpKind::transfer, 0, state::memory};

template <unsigned Bytes>
constexpr const Primitive* usual_load =
    &plain<load_by_address<Bytes>, reading, Fusion::Form::scalar_load>;

struct Addressing {
  std::string_view prefix;
  const Primitive& load;
  const Primitive& store;
  const Primitive& locate;
  unsigned base_dwords;

  void emit(Emitter& emitter, const Primitive& primitive, MicroOp op) const {
    op.scalar = {emitter.scalar(Field::soffset, type_of<u32>),
                 in_slots(emitter.source_sgprs(Field::sbase, base_dwords).first, base_dwords)};
    if (scales_offset(emitter) && base_dwords == 2) {
      const Place address = slots(slot::discard, 2);
      emitter.emit(plain<add_scaled_offset>,
                   {.dst = address, .scalar = op.scalar, .bytes = op.bytes});
      op.scalar = {{{}, in_slots(address.first, 2)}};
    }
    op.offset = static_cast<i32>(emitter.bits(Field::offset));
    emitter.emit(primitive, op);
  }
};

template <auto Locate, isa::Space Space>
constexpr Addressing addressing_by(std::string_view prefix, unsigned base_dwords = 2) {
  return {prefix, plain<transfer<Locate>, reading>, plain<transfer<Locate>, writing>,
          plain<locate_scalar<Locate>, locating_in(Space)>, base_dwords};
}

constexpr Addressing addressings[] = {
    addressing_by<by_address<1>, isa::Space::global>("s_"),
    addressing_by<by_address<64>, isa::Space::scratch>("s_scratch_"),
    addressing_by<in_buffer, isa::Space::buffer>("s_buffer_", 4),
};

struct Size {
  std::string_view name;
  u8 bytes;
  const Primitive* load_by_address = nullptr;
  const Primitive* extend = nullptr;
};

constexpr Size sizes[] = {
    {"u8", 1},
    {"i8", 1, nullptr, &plain<extend_sign<i8>>},
    {"u16", 2},
    {"i16", 2, nullptr, &plain<extend_sign<i16>>},
    {"dword", 4, usual_load<4>},
    {"dwordx2", 8, usual_load<8>},
    {"b96", 12, usual_load<12>},
    {"dwordx4", 16, usual_load<16>},
    {"dwordx8", 32, usual_load<32>},
    {"dwordx16", 64, usual_load<64>},
};

Lowering load_lowering(const Addressing& addressing, const Size& size) {
  return [&](Emitter& emitter) {
    if (is_coherent(emitter)) emit_poll(emitter);
    const Place to = emitter.sgprs(Field::sdst, divide_up(size.bytes, 4));
    const bool is_usual = &addressing == addressings && size.load_by_address != nullptr;
    addressing.emit(emitter, addressing.locate, {.bytes = size.bytes});
    addressing.emit(emitter, is_usual ? *size.load_by_address : addressing.load,
                    {.dst = to, .bytes = size.bytes});
    if (size.extend != nullptr) emitter.emit(*size.extend, {.dst = to, .src = {to}});
  };
}

Lowering store_lowering(const Addressing& addressing, const Size& size) {
  return [&](Emitter& emitter) {
    const Place from = emitter.source_sgprs(Field::sdata, size.bytes / 4);
    addressing.emit(emitter, addressing.locate, {.bytes = size.bytes, .is_store = true});
    addressing.emit(emitter, addressing.store,
                    {.src = {from}, .bytes = size.bytes, .is_store = true});
  };
}

Lowering atomic_lowering(const Addressing& addressing, const Atomic& operation) {
  return [&](Emitter& emitter) {
    const unsigned dwords = operation.signature.result.dwords();
    const unsigned operands = operation.signature.operand_count - 1;
    const u16 data = emitter.sgprs(Field::sdata, operands * dwords).first;
    std::array<Row, 2> sources{};
    for (unsigned index = 0; index < operands; ++index)
      sources[index] = broadcast(emitter, in_slots(data + index * dwords, dwords), dwords);
    const Locator locate = [&](Emitter& emitter, MicroOp access) {
      addressing.emit(emitter, addressing.locate, access);
      override_exec(emitter, 0, first_lanes(1));
    };
    const Row old = emitter.temporary(dwords);
    emit_atomic(emitter, locate, operation, sources, old);
    restore_exec(emitter);
    if (returns_old(emitter)) copy_to_slots(emitter, slots(data, dwords), old);
  };
}

}  // namespace

// The decoder knows which of these combinations exist.
void add_scalar_memory_ops(Lowerings& table) {
  for (const Addressing& addressing : addressings) {
    for (const Size& size : sizes) {
      table.add(cat(addressing.prefix, "load_", size.name), load_lowering(addressing, size));
      table.add(cat(addressing.prefix, "store_", size.name), store_lowering(addressing, size));
    }
    for (const AtomicOp& op : memory_atomics())
      table.add(cat(addressing.prefix, "atomic_", op.name), atomic_lowering(addressing, op.atomic));
  }
}

}  // namespace wavekiln::emu
