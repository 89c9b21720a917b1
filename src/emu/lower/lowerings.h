#pragma once

#include <functional>
#include <vector>

#include "emu/lower/emitter.h"

namespace wavekiln::emu {

// Emits the micro-ops of one opcode, in whichever encoding it comes.
using Lowering = std::function<void(Emitter&)>;

// A lowering for each opcode that the emulator implements.
class Lowerings {
 public:
  // By the opcode's own name. One that no processor has is passed over, so that a table may cross
  // every way of addressing with every size.
  void add(std::string_view name, Lowering lowering);
  void add(std::initializer_list<std::pair<std::string_view, Lowering>> named);

  // For each opcode that has none yet, and of which the predicate holds.
  void add_where(bool (*predicate)(const isa::OpcodeInfo&), const Lowering& lowering);

  // Empty if there is none.
  [[nodiscard]] const Lowering& operator[](isa::Opcode opcode) const {
    return by_opcode_[static_cast<std::size_t>(opcode)];
  }

 private:
  std::vector<Lowering> by_opcode_{isa::opcode_count};
};

}  // namespace wavekiln::emu
