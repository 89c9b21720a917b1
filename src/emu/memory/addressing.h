// Each of these emits the step that locates an access, in one of the ways of addressing. `access`
// has its size and direction filled in, and its offset is added to the instruction's.
#pragma once

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

void address_flat(Emitter& emitter, Step access);
void address_global(Emitter& emitter, Step access);
void address_scratch(Emitter& emitter, Step access);
void address_buffer(Emitter& emitter, Step access);
void address_lds(Emitter& emitter, Step access);
// At the addresses in a row. The instruction's offsets are left to the caller.
void address_lds_at(Emitter& emitter, Step access, Row addresses);
// Each lane's own dword, counting from saddr.
void address_global_by_lane(Emitter& emitter, Step access);
// Each lane's own dword, or its own 16 bytes if the access is wider, counting from M0.
void address_lds_by_lane(Emitter& emitter, Step access);

void refuse_gds(const Emitter& emitter);

// What address_buffer gives to locate_in_buffer.
Step buffer_access(Emitter& emitter, Step access);

}  // namespace wavekiln::emu
