#include "observe/timing/lds_banks.h"

#include <algorithm>
#include <bit>
#include <span>

namespace wavekiln::timing {
namespace {

using LaneMask = std::uint64_t;

// A read of 128 bits takes fours of lanes that are not neighbours. These are the phases of the
// first 32 lanes, from AMD's tables in pull request 11365 of triton-lang/triton.
constexpr std::array<LaneMask, 4> wide_phases_of_32_banks{0x00f0'000f, 0x000f'00f0, 0xf000'0f00,
                                                          0x0f00'f000};
constexpr std::array<LaneMask, 2> wide_phases_of_64_banks{0x0ff0'f00f, 0xf00f'0ff0};

std::span<const LaneMask> wide_read_phases(Family family) {
  switch (family) {
    case Family::cdna2:
    case Family::cdna3:
    case Family::rdna3: return wide_phases_of_32_banks;
    case Family::cdna4: return wide_phases_of_64_banks;
    default: return {};
  }
}

unsigned busiest_bank(const LdsAccess& access, LaneMask lanes, unsigned banks) {
  // The different dwords that are wanted, in a list for each bank. Entry 0 ends a list.
  struct Wanted {
    std::uint32_t dword;
    std::uint8_t next;
  };
  std::array<Wanted, 65> wanted;
  std::array<std::uint8_t, 64> first{};
  unsigned count = 0;
  unsigned most = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const std::uint32_t start = access.addresses[std::countr_zero(lanes)] / 4;
    for (std::uint32_t dword = start; dword != start + access.dwords; ++dword) {
      std::uint8_t& head = first[dword & (banks - 1)];
      unsigned length = 1;
      unsigned entry = head;
      for (; entry != 0 && wanted[entry].dword != dword; entry = wanted[entry].next) ++length;
      if (entry != 0) continue;
      wanted[++count] = {dword, head};
      head = count;
      most = std::max(most, length);
    }
  }
  return most;
}

}  // namespace

LdsCycles lds_cycles(const LdsAccess& access, const Processor& processor) {
  const unsigned banks = processor.family == Family::cdna4 ? 64 : 32;
  LdsCycles cycles;
  const auto serve = [&](LaneMask phase) {
    if ((access.lanes & phase) == 0) return;
    cycles.taken += busiest_bank(access, access.lanes & phase, banks);
    ++cycles.least;
  };

  const auto phases = wide_read_phases(processor.family);
  if (access.dwords == 4 && !access.is_store && !phases.empty()) {
    for (const LaneMask phase : phases) {
      serve(phase);
      serve(phase << 32);
    }
    return cycles;
  }
  // Otherwise a phase is as many neighbours as could fill the banks.
  const unsigned width = banks / std::bit_ceil(access.dwords);
  for (unsigned lane = 0; lane < 64; lane += width) serve(~LaneMask{0} >> (64 - width) << lane);
  return cycles;
}

}  // namespace wavekiln::timing
