// Scalar loads and stores. They ignore the low two bits of the address.
#include <algorithm>

#include "emu/memory/buffer_resource.h"
#include "emu/memory/guard.h"
#include "emu/memory/lowering.h"
#include "emu/ops/ops.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

[[gnu::always_inline]] inline void move_dwords(Wave& wave, const Step& step, u64 address,
                                               u64 bytes) {
  address &= ~u64{3};
  require_region(wave, step, address, bytes, first_lane(wave.exec()));
  void* registers = &wave.slots[step.dst];
  if (step.is_store) {
    std::memcpy(pointer_to(address), registers, bytes);
  } else {
    std::memcpy(registers, pointer_to(address), bytes);
  }
}

template <unsigned Dwords>
void by_address(Wave& wave, const Step& step) {
  const u64 base = wave.get<u64>(step.scalar[1].slot);
  move_dwords(wave, step, base + wave.read<u32>(step.scalar[0]) + step.offset, u64{4} * Dwords);
}

// Dwords beyond the buffer read as zero.
void in_buffer(Wave& wave, const Step& step) {
  const auto buffer = wave.get<BufferResource>(step.scalar[1].slot);
  const u64 size = u64{buffer.records} * std::max(buffer.stride(), 1U);
  const u32 offset = (wave.read<u32>(step.scalar[0]) + step.offset) & ~3U;
  if (!step.is_store) std::memset(&wave.slots[step.dst], 0, step.bytes);
  if (offset >= size) return;
  move_dwords(wave, step, buffer.base() + offset,
              std::min<u64>(step.bytes, align_up(size - offset, 4)));
}

Lowering lowering(Handler handler, unsigned dwords, unsigned base_dwords, bool is_store) {
  return [=](Emitter& emitter) {
    if (!is_store && has_glc(emitter)) emit_poll(emitter);
    emitter.emit(handler, {.scalar = {emitter.scalar(Field::soffset, type_of<u32>),
                                      {.slot = emitter.sgpr(Field::sbase, base_dwords)}},
                           .offset = static_cast<i32>(emitter.bits(Field::offset)),
                           .dst = emitter.sgpr(is_store ? Field::sdata : Field::sdst, dwords),
                           .bytes = static_cast<u8>(4 * dwords),
                           .is_store = is_store});
  };
}

template <unsigned Dwords>
void add_size(OpcodeTable& table) {
  const std::string size = Dwords == 1 ? "dword" : cat("dwordx", Dwords);
  table.emplace("s_load_" + size, lowering(plain<by_address<Dwords>>, Dwords, 2, false));
  table.emplace("s_buffer_load_" + size, lowering(plain<in_buffer>, Dwords, 4, false));
  if (Dwords > 4) return;
  table.emplace("s_store_" + size, lowering(plain<by_address<Dwords>>, Dwords, 2, true));
  table.emplace("s_buffer_store_" + size, lowering(plain<in_buffer>, Dwords, 4, true));
}

}  // namespace

void add_scalar_memory_ops(OpcodeTable& table) {
  add_size<1>(table);
  add_size<2>(table);
  add_size<4>(table);
  add_size<8>(table);
  add_size<16>(table);
}

}  // namespace wavekiln::emu
