// An executable segment as a row of instructions.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "diagnose/code/vocabulary.h"

namespace wavekiln::code {

// Counts words from the start of the segment.
using Place = std::uint32_t;

// Where instructions begin is found by decoding each function from its start, when first asked.
class Text {
 public:
  // Where a function starts, and its size or 0.
  struct Extent {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
  };

  // The functions may be in any segment and any order.
  Text(ByteView bytes, std::uint64_t address, std::span<const Extent> functions,
       const Processor& processor, bool is_wave32);

  // Nothing if the address is outside the segment.
  [[nodiscard]] std::optional<Place> place_of(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t address_of(Place place) const { return address_ + place * 4ULL; }

  // Decodes the function that holds `place`, and returns where the next one starts.
  Place decode_around(Place place);

  // Whether a symbol says that its function ends there.
  [[nodiscard]] bool ends_function(Place place) const {
    return std::ranges::binary_search(ends_, place);
  }

  // These are for places in decoded functions.
  [[nodiscard]] const Op& operator[](Place place) const { return *ops_[place]; }
  [[nodiscard]] Place start_of_instruction(Place place) const;
  // Until this is called, an instruction's VGPRs are taken to be in the first bank.
  void select_banks(Place place, isa::Banks banks) { ops_[place] = &in_banks(place, banks); }
  const Op& in_banks(Place place, isa::Banks banks) {
    return vocabulary_.in_banks(ops_[place], banks);
  }
  std::string print(Place place) { return vocabulary_.text_of(*ops_[place]); }

  [[nodiscard]] const Processor& processor() const { return vocabulary_.processor(); }

 private:
  ByteView bytes_;
  std::uint64_t address_;
  Place size_;
  // Null within an instruction. It takes memory only where it is written, since one kernel may be
  // a thousandth of its segment.
  std::unique_ptr<const Op*[], llvm::FreeDeleter> ops_;
  std::vector<Place> starts_;  // Sorted, with the segment's two ends.
  std::vector<Place> ends_;
  Vocabulary vocabulary_;
};

}  // namespace wavekiln::code
