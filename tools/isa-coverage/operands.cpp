#include "operands.h"

#include <bitset>

#include "support/text.h"

namespace wavekiln {
namespace {

using namespace emu;
using Set = std::bitset<isa::reg::count>;

// With 256 VGPRs granted.
unsigned number_of(unsigned row) {
  const unsigned index = row - row::first_vgpr;
  return index < 256 ? isa::reg::first_vgpr + index : isa::reg::first_agpr + index - 256;
}

void add(Set& set, Place place) {
  for (unsigned at = place.first; at < place.end(); ++at) {
    if (place.is_vgpr()) set.set(number_of(at));
    if (place.file == Place::File::slots && (at < slot::end_of_file || at == slot::scc))
      set.set(at);
  }
}

void add(Set& set, State touched) {
  if ((touched & state::scc) != 0) set.set(slot::scc);
  if ((touched & state::m0) != 0) set.set(slot::m0);
}

Set set_of(const isa::RegisterList& list) {
  Set set;
  for (const isa::Registers& registers : list) {
    for (unsigned number = registers.first; number < registers.end(); ++number) set.set(number);
  }
  return set;
}

// EXEC is left out, since nearly everything reads it.
std::string first_of(Set set, std::string_view problem) {
  set.reset(slot::exec).reset(slot::exec + 1);
  for (unsigned number = 0; number < set.size(); ++number) {
    if (set[number]) return cat(isa::register_name(number), ' ', problem);
  }
  return "";
}

// LLVM names a whole operand, of which the hardware uses a part, or in a wave of 32 nothing.
bool uses_less_than_it_names(const isa::Instruction& instruction) {
  const isa::OpcodeInfo& info = instruction.info();
  return info.touch == isa::Touch::compare_and_swap || info.has(isa::Flag::works_on_pairs) ||
         (info.touch == isa::Touch::store && instruction.has(isa::has_texture_fail)) ||
         info.space == isa::Space::image ||
         (info.matrix.is_sparse && info.matrix.c != info.matrix.d) ||
         info.group == isa::Group::prefetch || instruction.opcode == isa::Opcode::v_permlane64_b32;
}

// LLVM lists the destinations of these among their sources.
bool hides_its_destination(const isa::OpcodeInfo& info) {
  return info.group == isa::Group::indexed_move || info.flow == isa::Flow::conditional_branch;
}

}  // namespace

std::string disagreement(const std::vector<MicroOp>& ops, const isa::Instruction& instruction,
                         const isa::Effects& effects) {
  Set reads;
  Set writes;
  for (const MicroOp& op : ops) {
    op.for_each_read([&](Place place) { add(reads, place); });
    op.for_each_write([&](Place place) { add(writes, place); });
    add(reads, op.behaviour().reads);
    add(writes, op.behaviour().writes);
  }
  const Set vectors = ~Set() << isa::reg::first_vgpr;
  const Set read_by_llvm = set_of(effects.reads);
  Set written_by_llvm = set_of(effects.writes);
  // It gives these what others of their encoding write.
  if (instruction.opcode == isa::Opcode::s_setvskip) written_by_llvm.reset(slot::scc);
  if (instruction.has(isa::Field::src0_sel) && !writes[slot::vcc])
    written_by_llvm.reset(slot::vcc).reset(slot::vcc + 1);
  // It does not size a gather's result if there are more addresses than the shape takes.
  if (instruction.has(isa::Field::ssamp) && instruction.size > 8) written_by_llvm |= writes;
  if (hides_its_destination(instruction.info())) written_by_llvm |= writes & read_by_llvm;

  std::string extra = first_of(writes & ~written_by_llvm, "is written only by the micro-ops") +
                      first_of(reads & vectors & ~(read_by_llvm | writes), "is read only by them");
  if (uses_less_than_it_names(instruction)) return extra;
  return extra + first_of(written_by_llvm & ~writes, "is not written by the micro-ops") +
         first_of(read_by_llvm & vectors & ~(reads | writes), "is not read by them");
}

}  // namespace wavekiln
