#pragma once

#include <optional>
#include <string>

#include "wavekiln/result.h"

namespace wavekiln::emu {

// A load or store that reached no memory.
struct WildAccess {
  std::uint64_t address;
  std::string did;  // "read 4 bytes".
};

// Ends the launch. It is thrown out of the handlers, so that they have no error paths, and is
// caught where the workgroup is known. It never leaves the emulator.
struct Fault {
  Status status = Status::kernel_fault;
  std::string rule;
  std::string what;  // Completes "kernel 'k' ...".
  std::string fix;
  std::uint32_t address = 0;       // Of the instruction.
  std::optional<unsigned> lane{};  // If empty, the first active one.
  std::string detail{};
  std::optional<WildAccess> wild{};
};

}  // namespace wavekiln::emu
