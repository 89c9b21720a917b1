// LLVM's global command-line options.
#pragma once

#include <span>
#include <string>

#include "wavekiln/result.h"

namespace wavekiln {

// Needed before every job, because lld resets them all.
Result<> apply_llvm_flags(std::span<const std::string> flags);

// The assembler has no other way of being told.
void set_assembler_code_object_version(int version);

}  // namespace wavekiln
