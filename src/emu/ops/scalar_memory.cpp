// Scalar loads, stores and atomics. They ignore the address bits below their size, or below a
// dword.
#include <algorithm>

#include "emu/exec/rows.h"
#include "emu/memory/atomics.h"
#include "emu/memory/buffer_resource.h"
#include "emu/memory/guard.h"
#include "emu/memory/lowering.h"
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
  const u64 size = u64{buffer.records} * std::max(buffer.stride(), 1U);
  const u32 offset = aligned_for(bytes, wave.read<u32>(step.scalar[0]) + step.offset);
  if (offset >= size) return {};
  return checked(wave, step, buffer.base() + offset, std::min(bytes, align_up(size - offset, 4)));
}

// What is out of range reads as zero.
template <auto Locate>
void transfer(Wave& wave, const Step& step) {
  const std::span memory = Locate(wave, step, step.bytes);
  auto* registers = reinterpret_cast<std::byte*>(&wave.slots[step.dst]);
  if (step.is_store) {
    std::copy_n(registers, memory.size(), memory.begin());
  } else {
    std::fill_n(registers, align_up(step.bytes, 4), std::byte{});
    std::ranges::copy(memory, registers);
  }
}

[[gnu::cold, gnu::noinline]] const Step* load_from_another_region(Wave& wave, const Step& step) {
  transfer<by_address<1>>(wave, step);
  return &step + 1;
}

// Knowing the size makes the usual loads a single move.
template <unsigned Bytes>
const Step* load_by_address(Wave& wave, const Step& step) {
  const u64 address = aligned_for(Bytes, unchecked_address<1>(wave, step));
  if (!wave.remembered_regions[step.region_hint].holds(address, Bytes)) [[unlikely]] {
    return load_from_another_region(wave, step);
  }
  std::memcpy(&wave.slots[step.dst], pointer_to(address), Bytes);
  return &step + 1;
}

// Makes the access lane 0's, for the vector atomics and for observers.
template <auto Locate>
void locate(Wave& wave, const Step& step) {
  const std::span memory = Locate(wave, step, step.bytes);
  wave.access.pattern =
      memory.size() == step.bytes ? Access::Pattern::uniform : Access::Pattern::irregular;
  wave.access.first = memory.data();
  wave.access.in_range = {};
}

template <class T>
void extend_sign(Wave& wave, const Step& step) {
  wave.set(step.dst, sem::sign_extend<T>(wave.get<u32>(step.dst)));
}

struct Addressing {
  std::string_view prefix;
  Handler transfer;
  Handler locate;
  unsigned base_dwords = 2;

  Step access(Emitter& emitter, Step step) const {
    step.scalar = {emitter.scalar(Field::soffset, type_of<u32>),
                   {.slot = emitter.source_sgpr(Field::sbase, base_dwords)}};
    step.offset = static_cast<i32>(emitter.bits(Field::offset));
    return step;
  }

  void emit(Emitter& emitter, Handler handler, const Step& step) const {
    const Step addressed = access(emitter, step);
    if (emitter.is_observed()) emitter.emit_locator(locate, addressed);
    emitter.emit(handler, addressed);
  }
};

constexpr Addressing addressings[] = {
    {"s_", plain<transfer<by_address<1>>>, plain<locate<by_address<1>>>},
    {"s_scratch_", plain<transfer<by_address<64>>>, plain<locate<by_address<64>>>},
    {"s_buffer_", plain<transfer<in_buffer>>, plain<locate<in_buffer>>, 4},
};

struct Size {
  std::string_view name;
  u8 bytes;
  Handler load_by_address = nullptr;
  Handler extend = nullptr;
};

constexpr Size sizes[] = {
    {"ubyte", 1},
    {"sbyte", 1, nullptr, plain<extend_sign<i8>>},
    {"ushort", 2},
    {"sshort", 2, nullptr, plain<extend_sign<i16>>},
    {"dword", 4, plain<load_by_address<4>>},
    {"dwordx2", 8, plain<load_by_address<8>>},
    {"dwordx3", 12, plain<load_by_address<12>>},
    {"dwordx4", 16, plain<load_by_address<16>>},
    {"dwordx8", 32, plain<load_by_address<32>>},
    {"dwordx16", 64, plain<load_by_address<64>>},
};

Lowering load_lowering(const Addressing& addressing, const Size& size) {
  return [&](Emitter& emitter) {
    if (is_coherent(emitter)) emit_poll(emitter);
    const u16 to = emitter.sgpr(Field::sdst, divide_up(size.bytes, 4));
    const bool is_usual = &addressing == addressings && size.load_by_address != nullptr;
    addressing.emit(emitter, is_usual ? size.load_by_address : addressing.transfer,
                    {.dst = to, .bytes = size.bytes});
    if (size.extend != nullptr) emitter.emit(size.extend, {.dst = to});
  };
}

Lowering store_lowering(const Addressing& addressing, const Size& size) {
  return [&](Emitter& emitter) {
    const u16 from = emitter.source_sgpr(Field::sdata, size.bytes / 4);
    addressing.emit(emitter, addressing.transfer,
                    {.dst = from, .bytes = size.bytes, .is_store = true});
  };
}

Lowering atomic_lowering(const Addressing& addressing, const Atomic& operation) {
  return [&](Emitter& emitter) {
    const unsigned dwords = operation.signature.result.dwords();
    const unsigned operands = operation.signature.operand_count - 1;
    const u16 data = emitter.sgpr(Field::sdata, operands * dwords);
    const auto operand = [&](unsigned index) {
      return compute(emitter, simd<sem::broadcast<u64>>, {},
                     {.slot = static_cast<u16>(data + index * dwords)});
    };
    const Locator locate = [&](Emitter& emitter, Step access) {
      emitter.emit_locator(addressing.locate, addressing.access(emitter, access));
      override_exec(emitter, 0, first_lanes(1));
    };
    const Row old = emitter.temporary(dwords);
    emit_atomic(emitter, locate, operation, {operand(0), operand(1)}, old);
    restore_exec(emitter);
    if (returns_old(emitter)) copy_to_slots(emitter, data, old, dwords);
  };
}

}  // namespace

// The decoder knows which of these combinations exist.
void add_scalar_memory_ops(OpcodeTable& table) {
  for (const Addressing& addressing : addressings) {
    for (const Size& size : sizes) {
      table.emplace(cat(addressing.prefix, "load_", size.name), load_lowering(addressing, size));
      table.emplace(cat(addressing.prefix, "store_", size.name), store_lowering(addressing, size));
    }
    for (const auto& [name, operation] : memory_atomics())
      table.emplace(cat(addressing.prefix, "atomic_", name),
                    atomic_lowering(addressing, operation));
  }
}

}  // namespace wavekiln::emu
