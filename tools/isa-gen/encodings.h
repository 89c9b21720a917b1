// What LLVM has for each form of each instruction on each generation. LLVM calls these opcodes.
#pragma once

#include <string>
#include <vector>

#include "isa/field.h"

namespace wavekiln::isa {

struct Encoding {
  std::string mnemonic;    // Empty for one of LLVM's pseudo-instructions.
  std::string y_mnemonic;  // Of the second operation, if there are two.
  std::vector<Field> layout;
  unsigned traits = 0;
  bool writes_mask = false;  // To VCC or to a pair of SGPRs.
};

// By LLVM's number.
std::vector<Encoding> all_encodings();

}  // namespace wavekiln::isa
