// Flat addresses reach LDS and scratch through two 4 GiB windows. They lie above every address that
// a host process can have, so the upper half of an address says which memory it means.
#pragma once

#include <cstdint>

namespace wavekiln::emu {

// The upper 32 bits of an address in each window.
inline constexpr std::uint32_t shared_aperture = 0x1'0000;
inline constexpr std::uint32_t private_aperture = 0x2'0000;

// gfx1250's window for scratch is all addresses with these top six bits. The hardware has a lane's
// number from bit 52 on, and the emulator has its wave's from bit 32 on.
inline constexpr std::uint32_t global_scratch_aperture = 1 << 26;
// Offset 0 is here in the low half, so that a pointer may go below it without a borrow.
inline constexpr std::uint32_t global_scratch_start = 1 << 30;

// The emulator has no buffer for OpenCL's kind of printf. Kernels are given an address in a window
// of its own, so that using it is reported by name instead of as a wild address.
inline constexpr std::uint32_t printf_buffer_aperture = 0x4'0000;

}  // namespace wavekiln::emu
