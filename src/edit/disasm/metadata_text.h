#pragma once

#include <optional>
#include <string>

#include "support/bytes.h"

namespace wavekiln::disasm {

// The YAML of an .amdgpu_metadata block, if the assembler would make these very bytes from it.
std::optional<std::string> metadata_as_yaml(ByteView note);

}  // namespace wavekiln::disasm
