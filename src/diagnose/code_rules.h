// What can be told from a kernel's machine code without running it: missing waits, hazards, code
// that does not fit its descriptor, and control flow that leaves the code.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>

#include "diagnose/code/fault.h"
#include "diagnose/finding.h"
#include "formats/object/code_object.h"

namespace wavekiln {

// A fault at one place, before like ones are folded into one finding.
struct Occurrence {
  const KernelMetadata& kernel;
  const code::Fault& fault;
  code::Text& text;

  // These are as in the linked ELF.
  [[nodiscard]] std::uint64_t address() const { return text.address_of(fault.place); }
  [[nodiscard]] std::optional<std::uint64_t> cause_address() const {
    return fault.cause ? std::optional(text.address_of(*fault.cause)) : std::nullopt;
  }
  // It stays the same when code moves.
  [[nodiscard]] std::string fingerprint() const;
};

// Sees each occurrence, in the order of the code. Those that it says yes to are left out.
using TakeOccurrence = llvm::function_ref<bool(const Occurrence&)>;

// Follows each kernel from its entry, and into the functions that it calls. Safe on any bytes. A
// kernel without a descriptor is passed over.
Findings check_code(const CodeObject& object, std::span<const KernelMetadata* const> kernels,
                    TakeOccurrence take = nullptr);

}  // namespace wavekiln
