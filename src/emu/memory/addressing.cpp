#include "emu/memory/addressing.h"

#include "emu/exec/lockstep.h"
#include "emu/exec/rows.h"
#include "emu/memory/locate.h"

namespace wavekiln::emu {
namespace {

i32 signed_offset(const Emitter& emitter) {
  return sem::keep_low(from_bits<i32>(emitter.bits(Field::offset)),
                       emitter.processor().memory_offset_bits());
}

std::array<Row, 3> wide_address(const Emitter& emitter) {
  const Row low = emitter.source_vgpr(Field::vaddr, 2);
  return {low, static_cast<Row>(low + 1)};
}

template <u32 Stride, u32 BaseBits>
u32 lane_offset(Uniform<u32> base, LaneId lane) {
  return bit_field(base.value, 0, BaseBits) + Stride * lane.value;
}

}  // namespace

void address_flat(Emitter& emitter, Step access) {
  const Processor& processor = emitter.processor();
  const i32 offset = signed_offset(emitter);
  const i32 without_sign = offset & ((1 << (processor.memory_offset_bits() - 1)) - 1);
  access.src = wide_address(emitter);
  access.scalar[1] = {.slot = flat_scratch_slot(processor)};
  access.offset += processor.has_signed_flat_offset() ? offset : without_sign;
  emitter.emit_locator(processor.has_scratch_offset() ? locate_flat_by_scratch_offset : locate_flat,
                       access);
}

void address_global(Emitter& emitter, Step access) {
  access.scalar[0] = emitter.scalar(Field::saddr, type_of<u64>);
  access.src = emitter.has(Field::saddr)
                   ? std::array{emitter.source_vgpr(Field::vaddr), row::zero, row::zero}
                   : wide_address(emitter);
  access.offset += signed_offset(emitter);
  emitter.emit_locator(locate_global, access);
}

void address_global_by_lane(Emitter& emitter, Step access) {
  access.scalar[0] = emitter.scalar(Field::saddr, type_of<u64>);
  access.src[0] = compute(emitter, simd<lane_offset<4, 16>>, {});
  access.offset += signed_offset(emitter);
  emitter.emit_locator(locate_global, access);
}

void address_scratch(Emitter& emitter, Step access) {
  access.scalar = {emitter.scalar(Field::saddr, type_of<u32>),
                   {.slot = flat_scratch_slot(emitter.processor())}};
  access.src[0] = emitter.has(Field::vaddr) ? emitter.source_vgpr(Field::vaddr) : row::zero;
  access.offset += signed_offset(emitter);
  emitter.emit_locator(locate_scratch, access);
}

Step buffer_access(Emitter& emitter, Step access) {
  // With both, the index comes first.
  const unsigned indices = emitter.has(isa::has_vgpr_index) ? 1 : 0;
  if (indices != 0) access.src[1] = emitter.source_vgpr(Field::vaddr);
  if (emitter.has(isa::has_vgpr_offset))
    access.src[0] = emitter.source_vgpr(Field::vaddr, indices + 1) + indices;
  access.scalar = {emitter.scalar(Field::soffset, type_of<u32>),
                   {.slot = emitter.source_sgpr(Field::srsrc, 4)}};
  access.offset += from_bits<i32>(emitter.bits(Field::offset));
  return access;
}

void address_buffer(Emitter& emitter, Step access) {
  emitter.emit_locator(locate_in_buffer, buffer_access(emitter, access));
}

void refuse_gds(const Emitter& emitter) {
  if (emitter.bits(Field::gds) != 0) emitter.unsupported("with the gds bit");
}

void address_lds_at(Emitter& emitter, Step access, Row addresses) {
  refuse_gds(emitter);
  keep_in_step(emitter, access.is_store);
  access.src[0] = addresses;
  access.scalar[1] =
      emitter.processor().limits_lds_by_m0() ? Scalar{.slot = slot::m0} : no_lds_limit;
  emitter.emit_locator(locate_lds, access);
}

void address_lds(Emitter& emitter, Step access) {
  access.offset += from_bits<i32>(emitter.bits(Field::offset));
  address_lds_at(emitter, access, emitter.source_vgpr(Field::addr));
}

void address_lds_by_lane(Emitter& emitter, Step access) {
  refuse_gds(emitter);
  keep_in_step(emitter, access.is_store);
  const bool has_large_lds = emitter.processor().workgroup_lds_bytes() > 64 << 10;
  const LaneFunction& dwords = has_large_lds ? simd<lane_offset<4, 18>> : simd<lane_offset<4, 16>>;
  access.src[0] = compute(emitter, access.bytes > 4 ? simd<lane_offset<16, 18>> : dwords, {},
                          {.slot = slot::m0});
  access.scalar[1] = no_lds_limit;
  // A load into LDS adds its offset to both addresses.
  const bool is_signed = emitter.has(isa::loads_to_lds) && !emitter.has(Field::srsrc);
  access.offset += is_signed ? signed_offset(emitter) : from_bits<i32>(emitter.bits(Field::offset));
  emitter.emit_locator(locate_lds, access);
}

}  // namespace wavekiln::emu
