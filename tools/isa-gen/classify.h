#pragma once

#include <map>
#include <string>

#include "encodings.h"
#include "isa/opcode_info.h"

namespace wavekiln::isa {

// From each opcode's name and one of its encodings.
std::map<std::string, OpcodeInfo> classify(const std::map<std::string, const Encoding*>& opcodes);

}  // namespace wavekiln::isa
