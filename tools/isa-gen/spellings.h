#pragma once

#include <set>
#include <string>

namespace wavekiln::isa {

// The name of a mnemonic's opcode: its oldest spelling among `all` the mnemonics.
std::string opcode_name(std::string mnemonic, bool writes_mask, const std::set<std::string>& all);

}  // namespace wavekiln::isa
