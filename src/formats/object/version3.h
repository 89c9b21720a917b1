// Code object v3, which ROCm 4.0 loads and LLVM 22 no longer writes.
//
// Version 4 kept its descriptors, its launch ABI and its hidden arguments. It changed the ELF
// header, where xnack and sramecc grew from one bit to two, and added to the metadata. So v3 is
// made from v4 by undoing those two, which never makes a file longer.
#pragma once

#include <span>
#include <string_view>

#include "wavekiln/result.h"

namespace wavekiln {

// In place, for a linked or a relocatable object of version 3 or 4. The metadata of several linked
// objects becomes one note, since ROCm 4.0 reads only the first.
Result<> rewrite_as_version3(std::span<std::byte> object, std::string_view name);

}  // namespace wavekiln
