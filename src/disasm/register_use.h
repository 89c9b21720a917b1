// Which registers an instruction names, read from its text: "v7", "s[4:7]", "a12", "vcc_lo".
#pragma once

#include <string_view>

namespace wavekiln::disasm {

struct RegisterUse {
  // Each is one more than the highest number.
  unsigned vgprs = 0;
  unsigned agprs = 0;
  unsigned sgprs = 0;
  bool vcc = false;
  bool flat_scratch = false;
};

RegisterUse registers_in(std::string_view instruction);
bool names_sgpr(std::string_view instruction, unsigned number);

}  // namespace wavekiln::disasm
