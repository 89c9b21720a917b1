// Changes to metadata notes that keep every key they do not know. The notes must have been parsed.
#pragma once

#include <span>

#include "object/metadata.h"

namespace wavekiln {

// Puts the kernels of `other` in place of those with the same names.
void replace_kernels(Bytes& note, ByteView other);
// Gives how many are left.
std::size_t keep_kernels(Bytes& note, std::span<const std::string> names);
// Writes the kernel's register counts, if the note lists it.
void set_register_counts(Bytes& note, const KernelMetadata& kernel);

}  // namespace wavekiln
