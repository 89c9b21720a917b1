// Flat addresses reach LDS and scratch through two 4 GiB windows. They lie above every address that
// a host process can have, so the upper half of an address says which memory it means.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavekiln::emu {

// The upper 32 bits of an address in each window.
inline constexpr std::uint32_t shared_aperture = 0x1'0000;
inline constexpr std::uint32_t private_aperture = 0x2'0000;

// Hidden arguments that point at services which the emulator does not provide are given addresses
// in windows of their own, so that using one is reported by name instead of as a wild address.
struct MissingService {
  std::string_view hidden_argument;
  std::string_view feature;
  std::uint32_t aperture;
};

inline constexpr std::array<MissingService, 3> missing_services{{
    {"hidden_hostcall_buffer", "calls to the host, such as printf, assert and malloc", 0x3'0000},
    {"hidden_printf_buffer", "buffered printf", 0x4'0000},
    {"hidden_heap_v1", "malloc in a kernel", 0x5'0000},
}};

}  // namespace wavekiln::emu
