// Finds where code holds a distance that no relocation tells of. A branch has one in its low 16
// bits. Data and functions are reached by adding the halves of one to the program counter:
//
//   s_getpc_b64 s[4:5]
//   s_add_u32   s4, s4, LOW
//   s_addc_u32  s5, s5, HIGH
#pragma once

#include <optional>
#include <vector>

#include "disasm/dictionary.h"

namespace wavekiln::disasm {

// All offsets count from the start of the code that was searched.
struct CodeReferences {
  struct Branch {
    std::uint64_t offset = 0;
    std::int64_t target = 0;
  };
  struct Address {
    std::uint64_t get_pc = 0;
    std::uint64_t low_literal = 0;
    std::optional<std::uint64_t> high_literal;  // Older compilers add an inline 0 or -1.
    std::int64_t target = 0;
  };

  std::vector<Branch> branches;
  std::vector<Address> addresses;
  // An s_getpc that is used in some other way.
  bool has_unknown_address = false;
};

CodeReferences find_code_references(Dictionary& dictionary, ByteView code);

}  // namespace wavekiln::disasm
