// Descriptors and the nodes of ray tracing are runs of dwords, whose fields cross their borders.
#pragma once

#include <span>
#include <string>

#include "emu/semantics/types.h"

namespace wavekiln::emu::tex {

// Thrown for what a descriptor asks for and the emulator lacks, as in "a tiled image".
struct Unsupported {
  std::string what;
};

// Of up to 32 bits. One with no bits reads as zero, and so does what is beyond the dwords.
struct BitField {
  unsigned first = 0;
  unsigned bits = 0;

  [[nodiscard]] u32 in(std::span<const u32> words) const {
    const auto word = [&](unsigned index) { return index < words.size() ? u64{words[index]} : 0; };
    return (word(first / 32) | word(first / 32 + 1) << 32) >> first % 32 & mask();
  }

  // Its bits must be clear.
  void set(std::span<u32> words, u32 value) const {
    const u64 placed = (value & mask()) << first % 32;
    words[first / 32] |= static_cast<u32>(placed);
    if (placed >> 32 != 0) words[first / 32 + 1] |= placed >> 32;
  }

  [[nodiscard]] u64 mask() const { return (u64{1} << bits) - 1; }
};

}  // namespace wavekiln::emu::tex
