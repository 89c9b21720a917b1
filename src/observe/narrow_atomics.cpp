#include "observe/narrow_atomics.h"

namespace wavekiln::observe {
namespace {

bool leads_to_compare_and_swap(const emu::Kernel& kernel, u32 address) {
  constexpr unsigned most_instructions = 128;  // Enough for code that is not optimised.
  for (unsigned count = 0; count < most_instructions; ++count) {
    const auto instruction = kernel.image.decode(address, kernel.is_wave32());
    if (!instruction) break;
    if (instruction->info().touch == Touch::compare_and_swap) return true;
    address += instruction->size;
  }
  return false;
}

// A kernel may make the same stray load in every lane of every wave.
bool precedes_compare_and_swap(const emu::Kernel& kernel, const Site& site) {
  if (const std::optional<bool> known = site.precedes_compare_and_swap) return *known;
  const bool found = leads_to_compare_and_swap(kernel, site.address);
  site.precedes_compare_and_swap = found;
  return found;
}

u32 bits_that_may_change(const Wave& wave, const Site& site, Registers data, unsigned lane) {
  const Lanes* rows = &wave.rows[row_of(data.first)];
  if (site.info.touch == Touch::compare_and_swap) return rows[0][lane] ^ rows[1][lane];
  const std::string_view name = site.instruction.mnemonic;
  const auto does = [&](std::string_view what) {
    return name.find(what) != std::string_view::npos;
  };
  if (does("_and")) return ~rows[0][lane];
  return does("_or") || does("_xor") ? rows[0][lane] : UINT32_MAX;
}

}  // namespace

bool is_of_narrow_atomic(const Wave& wave, const Launch& launch, const Site& site,
                         const Piece& piece, unsigned own_bytes) {
  if (piece.address % 4 != 0 || piece.size != 4 || !site.data) return false;
  if (site.info.touch == Touch::load) return precedes_compare_and_swap(launch.kernel(), site);
  return site.is_atomic() && site.is_per_lane() &&
         bits_that_may_change(wave, site, *site.data, piece.lane) >> 8 * own_bytes == 0;
}

}  // namespace wavekiln::observe
