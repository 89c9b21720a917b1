// Host code from older versions of hipcc calls these for _Float16, and expects them from HIP.
#include <bit>
#include <cstdint>

#include "api/hip/api_call.h"

HIP_API float __gnu_h2f_ieee(std::uint16_t bits) { return std::bit_cast<_Float16>(bits); }

HIP_API std::uint16_t __gnu_f2h_ieee(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}
