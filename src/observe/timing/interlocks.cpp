#include "observe/timing/interlocks.h"

#include <algorithm>

#include "isa/alu_wait.h"

namespace wavekiln::timing {
namespace {

constexpr InterlockSet just(Interlock interlock, bool applies = true) {
  return applies ? 1U << static_cast<unsigned>(interlock) : 0;
}

bool is_exec(const isa::Registers& registers) { return registers.overlaps({isa::reg::exec, 2}); }

bool writes_scalar(const isa::Effects& effects) {
  return !std::ranges::all_of(effects.writes, &isa::Registers::is_vector);
}

bool reads_scalar(const isa::Effects& effects) {
  return std::ranges::any_of(effects.reads, [](const isa::Registers& registers) {
    return !registers.is_vector() && !is_exec(registers);
  });
}

// A wait that leaves some outstanding is taken to be over at once.
InterlockSet awaited_by(const isa::AluWait& wait) {
  using enum Interlock;
  return just(vector, wait.vector_results == 0) | just(access, wait.memory_sources == 0) |
         just(vector_writes_scalar, wait.vector_sgprs == 0 || wait.vector_vcc == 0) |
         just(scalar, wait.scalar_sgprs == 0);
}

Interlocks interlocks_on_cdna(const isa::Instruction& instruction, const isa::Effects& effects) {
  using enum isa::Category;
  const isa::Category category = instruction.info().category;
  return {just(Interlock::vector_writes_scalar, category == vector && writes_scalar(effects)),
          just(Interlock::vector_writes_scalar, category == scalar || category == branch)};
}

Interlocks interlocks_on_rdna(const isa::Instruction& instruction, const isa::Effects& effects) {
  using enum Interlock;
  if (instruction.opcode == isa::Opcode::s_delay_alu) return {};
  if (instruction.opcode == isa::Opcode::s_waitcnt_depctr)
    return {0, awaited_by(isa::AluWait::from(instruction.bits(isa::Field::simm16)))};
  if (uses_no_unit(instruction)) return {0, just(any_unit)};

  Interlocks found;
  switch (instruction.info().category) {
    case isa::Category::vector:
    case isa::Category::matrix:
      found.starts = just(vector) | just(vector_writes_scalar, writes_scalar(effects)) |
                     just(vector_reads_scalar, reads_scalar(effects));
      found.obeys = just(scalar_writes_exec) | just(access) | just(scalar, writes_scalar(effects));
      break;
    case isa::Category::scalar:
      found.starts =
          just(scalar) | just(scalar_writes_exec, std::ranges::any_of(effects.writes, is_exec));
      found.obeys = just(vector_writes_scalar) | just(vector_reads_scalar);
      break;
    case isa::Category::scalar_memory: found = {just(scalar), just(vector_writes_scalar)}; break;
    case isa::Category::memory:
    case isa::Category::lds: found = {just(access), just(vector) | just(scalar)}; break;
    case isa::Category::branch:
      found.obeys =
          just(vector_writes_scalar) | just(scalar, instruction.info().flow != isa::Flow::branch);
      break;
    case isa::Category::other: break;
  }
  found.starts |= just(any_unit);
  return found;
}

}  // namespace

Interlocks interlocks_of(const isa::Instruction& instruction, const isa::Effects& effects,
                         const Processor& processor) {
  return processor.is_rdna() ? interlocks_on_rdna(instruction, effects)
                             : interlocks_on_cdna(instruction, effects);
}

// All but the first are the times of a lone wave in AMD's traces of RDNA 3 and 4, which agree.
std::array<unsigned, interlock_count> interlock_cycles(const PipeTiming& pipes) {
  return {pipes.to_scalar, 7, 18, 9, 9, 7, 3};
}

bool uses_no_unit(const isa::Instruction& instruction) {
  const isa::OpcodeInfo& info = instruction.info();
  if (info.category != isa::Category::other)
    return instruction.opcode == isa::Opcode::s_inst_prefetch;
  return info.flow == isa::Flow::next && info.group != isa::Group::message &&
         info.group != isa::Group::signal_barrier && instruction.opcode != isa::Opcode::s_barrier;
}

}  // namespace wavekiln::timing
