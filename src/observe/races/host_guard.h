// Catches the host's own loads and stores in memory that it must leave alone.
//
// Such pages get one of the processor's protection keys, which only the emulator's threads hold. So
// a right program never faults, and pays nothing. On a host without keys, nothing is caught.
#pragma once

#include <functional>

#include "emu/semantics/types.h"
#include "observe/call_site.h"

namespace wavekiln::observe::host_guard {

using emu::u64;

// It is called on the thread that has faulted, and has to reveal the address.
using Handler = std::function<void(u64 address, bool is_write, CallSite by)>;

void start(Handler handler);
void admit_this_thread();

// Both take whole pages that can be read and written.
void hide(u64 first, u64 size);
void reveal(u64 first, u64 size);

}  // namespace wavekiln::observe::host_guard
