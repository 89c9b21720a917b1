// Far branches and calls go through a pair of SGPRs, which code fills like this:
//
//   s_getpc_b64 s[4:5]
//   s_add_u32   s4, s4, LOW
//   s_addc_u32  s5, s5, HIGH
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "diagnose/code/vocabulary.h"

namespace wavekiln::code {

// The pairs that hold such an address on one path.
class KnownAddresses {
 public:
  // Returns the address that the instruction copies elsewhere, if it does.
  std::optional<std::uint64_t> step(const Op& op, std::uint64_t address) {
    return pairs_.empty() && !op.is(kind::get_pc) ? std::nullopt : update(op, address);
  }

  // Where an s_setpc or s_swappc goes.
  [[nodiscard]] std::optional<std::uint64_t> target_of(const Op& op) const;

 private:
  struct Pair {
    isa::Registers registers;
    std::uint64_t address = 0;
    bool awaits_carry = false;
  };

  std::optional<std::uint64_t> update(const Op& op, std::uint64_t address);
  // For an instruction that writes the pair. False if its value is then unknown.
  static bool apply(const Op& op, Pair& pair);

  llvm::SmallVector<Pair, 2> pairs_;
};

}  // namespace wavekiln::code
