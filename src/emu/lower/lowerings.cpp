#include "emu/lower/lowerings.h"

namespace wavekiln::emu {

void Lowerings::add(std::string_view name, Lowering lowering) {
  if (const auto opcode = isa::opcode_named(name))
    by_opcode_[static_cast<std::size_t>(*opcode)] = std::move(lowering);
}

void Lowerings::add(std::initializer_list<std::pair<std::string_view, Lowering>> named) {
  for (const auto& [name, lowering] : named) add(name, lowering);
}

void Lowerings::add_where(bool (*predicate)(const isa::OpcodeInfo&), const Lowering& lowering) {
  for (std::size_t number = 0; number < by_opcode_.size(); ++number) {
    if (!by_opcode_[number] && predicate(isa::info_of(static_cast<isa::Opcode>(number))))
      by_opcode_[number] = lowering;
  }
}

}  // namespace wavekiln::emu
