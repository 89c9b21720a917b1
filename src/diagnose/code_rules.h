// What can be told from a kernel's machine code without running it: missing waits, hazards,
// registers beyond the descriptor's grant, and control flow that leaves the code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/object/code_object.h"
#include "formats/object/register_grant.h"

namespace wavekiln {

// Addresses are as in the linked ELF.
struct CodeFinding {
  Diagnostic diagnostic;  // Without a location.
  std::string kernel;
  std::uint64_t address = 0;
  std::optional<std::uint64_t> cause_address;  // The earlier instruction, if two are involved.
  std::optional<RegisterCounts> needed;        // What would cure a register-overflow.
};

// Follows each kernel from its entry, and into the functions that it calls. Safe on any bytes. A
// kernel without a descriptor is passed over, and so is an object that cannot be decoded.
std::vector<CodeFinding> check_code(const CodeObject& object,
                                    std::span<const KernelMetadata* const> kernels);

}  // namespace wavekiln
