// Changes to metadata notes that keep every key they do not know. The notes must have been parsed.
#pragma once

#include <map>
#include <span>

#include "formats/object/metadata.h"

namespace wavekiln {

// Puts the kernels of `other` in place of those with the same names.
void replace_kernels(Bytes& note, ByteView other);
// Takes all that `other` says outside its list of kernels, and forgets what it does not say.
void replace_all_but_kernels(Bytes& note, ByteView other);
// Gives how many are left.
std::size_t keep_kernels(Bytes& note, std::span<const std::string> names);
// Writes the kernel's register counts and its size of scratch, if the note lists it.
void set_resources(Bytes& note, const KernelMetadata& kernel);

// Every value as a line "path: value", by the kernel that it is for, or under "" if for none.
std::map<std::string, std::vector<std::string>> metadata_lines(ByteView note);

}  // namespace wavekiln
