// Which SGPRs an instruction names, read from its text: "s7", "s[4:7]".
#pragma once

#include <string_view>

namespace wavekiln::disasm {

bool names_sgpr(std::string_view instruction, unsigned number);

}  // namespace wavekiln::disasm
