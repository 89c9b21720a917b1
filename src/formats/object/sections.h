#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace wavekiln {

struct LoadedSection {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  ByteView contents;  // Empty if it is all zeros.
  bool is_made_by_linker = false;
};

// Those of a linked object that are in memory when it runs. It has to be aligned to 8 bytes.
std::vector<LoadedSection> loaded_sections(ByteView object);

bool holds_code_or_data(std::uint32_t section_type);
bool has_debug_info(ByteView object);

}  // namespace wavekiln
