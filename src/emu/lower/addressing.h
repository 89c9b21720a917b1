// Each of these emits the micro-op that locates an access, in one of the ways of addressing.
// `access` has its size and direction filled in, and its offset is added to the instruction's.
#pragma once

#include "emu/lower/emitter.h"

namespace wavekiln::emu {

void address_flat(Emitter& emitter, MicroOp access);
void address_global(Emitter& emitter, MicroOp access);
void address_scratch(Emitter& emitter, MicroOp access);
void address_buffer(Emitter& emitter, MicroOp access);
void address_lds(Emitter& emitter, MicroOp access);
// At the addresses in a row. The instruction's offsets are left to the caller.
void address_lds_at(Emitter& emitter, MicroOp access, Row addresses);
// Each lane's own dword, counting from saddr.
void address_global_by_lane(Emitter& emitter, MicroOp access);
// Each lane's own dword, or its own 16 bytes if the access is wider, counting from M0.
void address_lds_by_lane(Emitter& emitter, MicroOp access);

// gfx1250's scale_offset: a register's offset counts in units of the size of the access.
inline bool scales_offset(const Emitter& emitter) {
  return (emitter.bits(Field::cpol) & 0x800) != 0;
}

// A copy between memory and LDS adds its offset to both addresses.
i32 signed_offset(const Emitter& emitter);

void refuse_gds(const Emitter& emitter);

// What address_buffer gives to locate_in_buffer.
MicroOp buffer_access(Emitter& emitter, MicroOp access);

}  // namespace wavekiln::emu
