// Far branches and calls go through a pair of SGPRs, which code fills in one of these ways:
//
//   a compiler's                  Tensile's
//   s_getpc_b64 s[4:5]            s_getpc_b64    s[4:5]
//   s_add_u32   s4, s4, LOW       s_add_i32      s6, DISTANCE, 4
//   s_addc_u32  s5, s5, HIGH      s_cmp_ge_i32   s6, 0
//                                 s_cbranch_scc1 forwards     ; which adds s6
//                                 s_abs_i32      s6, s6
//                                 s_sub_u32      s4, s4, s6
//                                 s_subb_u32     s5, s5, 0
//
// So from each s_getpc on, such scalar arithmetic is carried out.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "diagnose/code/vocabulary.h"

namespace wavekiln::code {

// What is known on one path.
class KnownAddresses {
 public:
  // Returns the address that the instruction copies elsewhere, if it does.
  std::optional<std::uint64_t> step(const Op& op, std::uint64_t address) {
    return values_.empty() && !op.is(kind::get_pc) ? std::nullopt : update(op, address);
  }

  // Where an s_setpc or s_swappc goes.
  [[nodiscard]] std::optional<std::uint64_t> target_of(const Op& op) const;
  // Whether a conditional branch is taken, if that follows from an address's distance.
  [[nodiscard]] std::optional<bool> takes(const Op& branch) const;
  // Calls visit(first SGPR, address) for each.
  void for_each(auto visit) const {
    for (const Value& value : values_) {
      if (const auto address = address_in(value.sgpr)) visit(value.sgpr, *address);
    }
  }
  // Only addresses last: a number may be a loop's counter, which another round changes.
  void forget_numbers();

 private:
  enum class Part : std::uint8_t { number, low, high };

  struct Value {
    unsigned sgpr = 0;
    std::uint32_t bits = 0;
    Part part = Part::number;
  };

  std::optional<std::uint64_t> update(const Op& op, std::uint64_t address);
  [[nodiscard]] const Value* in(unsigned sgpr) const;
  [[nodiscard]] std::optional<std::uint64_t> address_in(unsigned sgpr) const;
  [[nodiscard]] std::optional<Value> source_of(const Op& op, unsigned index) const;
  [[nodiscard]] llvm::SmallVector<Value, 2> results_of(const Op& op, std::uint64_t address) const;

  llvm::SmallVector<Value, 4> values_;
  unsigned since_get_pc_ = 0;  // In instructions.
};

}  // namespace wavekiln::code
