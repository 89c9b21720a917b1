// What `run --replace` hands to the hook in the program: a file in memory, which every process of
// the program maps. A header is followed by its rows, and those by the bytes that they refer to.
#pragma once

#include <cstdint>

namespace wavekiln::swap {

// It holds the file's path.
inline constexpr const char* variable = "WAVEKILN_SWAPS";

struct Range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct Header {
  std::uint64_t rows = 0;
};

struct Row {
  Range old_image;
  Range new_image;
  Range name;
  std::uint64_t was_used = 0;
};

// HIP may take a code object in place, and expects it to be aligned as in a program.
inline constexpr std::uint64_t image_alignment = 4096;

}  // namespace wavekiln::swap
