// Checks a host's declaration against the arguments in a kernel's metadata.
#pragma once

#include "build/cc/declarations.h"
#include "formats/object/metadata.h"

namespace wavekiln::cc {

// A kernel, and the input that it came from.
struct Definition {
  KernelMetadata kernel;
  std::string source;
};

// For each of the kernel's arguments, how many of the host's values make it up.
using Grouping = std::vector<unsigned>;

Result<Grouping> match(const Declaration& declaration, const Definition& definition);

// Shows both.
Diagnostic mismatch(const Declaration& declaration, const Definition& definition);

// For a host object that has no record: the declaration, if the metadata says enough.
std::optional<Declaration> declaration_from_metadata(const Definition& definition,
                                                     const std::string& source);

}  // namespace wavekiln::cc
