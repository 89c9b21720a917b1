#include "emu/lower/addressing.h"

#include "emu/interpreter/locate.h"
#include "emu/lower/rows.h"

namespace wavekiln::emu {
namespace {

u64 scaled_offset(i32 offset, Uniform<i32> scale) { return i64{offset} * scale.value; }

// As a pair of rows.
Row vgpr_offset(Emitter& emitter, const MicroOp& access) {
  if (scales_offset(emitter) && emitter.has(isa::Flag::moves_block))
    emitter.unsupported("with scale_offset");
  return compute(emitter, simd<scaled_offset>, {emitter.vgpr(Field::vaddr)},
                 constant(scales_offset(emitter) ? access.bytes : 1));
}

u64 from_base(u64 offset, Uniform<u64> base) { return base.value + offset; }

std::array<Place, 3> pair_from(Row low) { return {rows(low), rows(low + 1)}; }

const Primitive& flat_locator(const Processor& processor) {
  if (processor.has_global_scratch()) return locate_flat_with_global_scratch;
  return processor.has_scratch_offset() ? locate_flat_by_scratch_offset : locate_flat;
}

std::array<Place, 3> wide_address(const Emitter& emitter) {
  return pair_from(emitter.vgpr(Field::vaddr, 2));
}

template <u32 Stride, u32 BaseBits>
u32 lane_offset(Uniform<u32> base, LaneId lane) {
  return bit_field(base.value, 0, BaseBits) + Stride * lane.value;
}

}  // namespace

i32 signed_offset(const Emitter& emitter) {
  return sem::keep_low(from_bits<i32>(emitter.bits(Field::offset)),
                       emitter.processor().memory_offset_bits());
}

void address_flat(Emitter& emitter, MicroOp access) {
  const Processor& processor = emitter.processor();
  const i32 offset = signed_offset(emitter);
  const i32 without_sign = offset & ((1 << (processor.memory_offset_bits() - 1)) - 1);
  access.src = emitter.has(Field::saddr)
                   ? pair_from(compute(emitter, simd<from_base>, {vgpr_offset(emitter, access)},
                                       emitter.scalar(Field::saddr, type_of<u64>)))
                   : wide_address(emitter);
  access.scalar[1] = in_slots(flat_scratch_slot(processor), 2);
  access.offset += processor.has_signed_flat_offset() ? offset : without_sign;
  emitter.emit(flat_locator(processor), access);
}

void address_global(Emitter& emitter, MicroOp access) {
  access.scalar[0] = emitter.scalar(Field::saddr, type_of<u64>);
  if (!emitter.has(Field::saddr)) {
    access.src = wide_address(emitter);
  } else if (emitter.processor().has_signed_vgpr_offset()) {
    access.src = pair_from(vgpr_offset(emitter, access));
  } else {
    access.src[0] = emitter.vgprs(Field::vaddr);
  }
  access.offset += signed_offset(emitter);
  emitter.emit(locate_global, access);
}

void address_global_by_lane(Emitter& emitter, MicroOp access) {
  access.scalar[0] = emitter.scalar(Field::saddr, type_of<u64>);
  access.src[0] = rows(compute(emitter, simd<lane_offset<4, 16>>, {}));
  access.offset += signed_offset(emitter);
  emitter.emit(locate_global, access);
}

void address_scratch(Emitter& emitter, MicroOp access) {
  access.scalar = {emitter.scalar(Field::saddr, type_of<u32>),
                   in_slots(flat_scratch_slot(emitter.processor()), 2)};
  if (emitter.has(Field::vaddr)) {
    access.src[0] =
        scales_offset(emitter) ? rows(vgpr_offset(emitter, access)) : emitter.vgprs(Field::vaddr);
  }
  access.offset += signed_offset(emitter);
  emitter.emit(locate_scratch, access);
}

MicroOp buffer_access(Emitter& emitter, MicroOp access) {
  // With both, the index comes first.
  const unsigned indices = emitter.has(isa::has_vgpr_index) ? 1 : 0;
  if (indices != 0) access.src[1] = emitter.vgprs(Field::vaddr);
  if (emitter.has(isa::has_vgpr_offset))
    access.src[0] = rows(emitter.vgpr(Field::vaddr, indices + 1) + indices);
  access.scalar[0] = emitter.scalar(Field::soffset, type_of<u32>);
  access.src[2] = emitter.source_sgprs(Field::srsrc, 4);
  access.offset += from_bits<i32>(emitter.bits(Field::offset));
  return access;
}

void address_buffer(Emitter& emitter, MicroOp access) {
  emitter.emit(locate_in_buffer, buffer_access(emitter, access));
}

void refuse_gds(const Emitter& emitter) {
  if (emitter.bits(Field::gds) != 0) emitter.unsupported("with the gds bit");
}

void address_lds_at(Emitter& emitter, MicroOp access, Row addresses) {
  refuse_gds(emitter);
  access.src[0] = rows(addresses);
  access.scalar[1] = emitter.processor().limits_lds_by_m0() ? in_slots(slot::m0) : no_lds_limit;
  emitter.emit(locate_lds, access);
}

void address_lds(Emitter& emitter, MicroOp access) {
  access.offset += from_bits<i32>(emitter.bits(Field::offset));
  address_lds_at(emitter, access, emitter.vgpr(Field::addr));
}

void address_lds_by_lane(Emitter& emitter, MicroOp access) {
  refuse_gds(emitter);
  const bool has_large_lds = emitter.processor().workgroup_lds_bytes() > 64 << 10;
  const LaneFunction& dwords = has_large_lds ? simd<lane_offset<4, 20>> : simd<lane_offset<4, 16>>;
  const LaneFunction& offsets = access.bytes > 4 ? simd<lane_offset<16, 18>> : dwords;
  access.src[0] = rows(compute(emitter, offsets, {}, in_slots(slot::m0)));
  access.scalar[1] = no_lds_limit;
  // A load into LDS adds its offset to both addresses.
  const bool is_signed = emitter.has(isa::loads_to_lds) && !emitter.has(Field::srsrc);
  access.offset += is_signed ? signed_offset(emitter) : from_bits<i32>(emitter.bits(Field::offset));
  emitter.emit(locate_lds, access);
}

}  // namespace wavekiln::emu
