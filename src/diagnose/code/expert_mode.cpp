#include "diagnose/code/expert_mode.h"

#include <llvm/ADT/STLExtras.h>

#include "diagnose/code/dataflow.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;

constexpr unsigned scheduling_register = 26;
constexpr unsigned expert_mode = 2;

bool sets_scheduling(const Op& op) {
  return op.is(kind::setreg) && bit_field(op.immediate, 0, 6) == scheduling_register &&
         bit_field(op.immediate, 6, 5) < 2;
}

std::optional<unsigned> mode_set_by(const Op& op) {
  const unsigned mask = bit_field(op.immediate, 11, 5) == 0 ? 1 : 3;
  const auto value = op.constants[0];
  if (!value) return std::nullopt;
  return (*value & mask) << bit_field(op.immediate, 6, 5) & 3;
}

// Instructions finish in order only within one of these. The first four are the vector ALU's.
enum class Pipe : std::uint8_t {
  core,
  double_precision,
  transcendental,
  matrix,
  lds,
  flat,
  buffer
};

Pipe pipe_of(const Op& op) {
  if (op.is(kind::lds)) return Pipe::lds;
  if (op.is(kind::vmem))
    return op.info().space == Space::buffer || op.info().space == Space::image ? Pipe::buffer
                                                                               : Pipe::flat;
  if (op.is(kind::dot | kind::wmma)) return Pipe::matrix;
  if (op.is(kind::transcendental)) return Pipe::transcendental;
  return op.info().has(Flag::is_double_precision) ? Pipe::double_precision : Pipe::core;
}

// A vector instruction's result that may not be written yet, or a memory instruction's source that
// may not have been read.
struct Access {
  Registers registers;
  Pipe pipe = Pipe::core;
  Place place = 0;
  std::uint8_t later = 0;  // The fewest instructions that have followed it in its pipe.

  [[nodiscard]] bool is_result() const { return pipe < Pipe::lds; }
  [[nodiscard]] std::uint8_t AluWait::* counter() const {
    return is_result() ? &AluWait::vector_results : &AluWait::memory_sources;
  }
  [[nodiscard]] bool is_in(std::span<const Registers> list) const {
    return llvm::any_of(list, [&](const Registers& other) { return other.overlaps(registers); });
  }
};

struct ExpertState {
  bool is_on = false;
  llvm::SmallVector<Access, 0> accesses;

  bool add(const Access& access) {
    auto* known = llvm::find_if(accesses, [&](const Access& one) {
      return one.pipe == access.pipe && one.registers.first == access.registers.first &&
             one.registers.count == access.registers.count;
    });
    if (known != accesses.end() && known->later <= access.later) return false;
    (known != accesses.end() ? *known : accesses.emplace_back()) = access;
    return true;
  }

  bool join(const ExpertState& other) {
    bool has_changed = other.is_on && !std::exchange(is_on, true);
    for (const Access& access : other.accesses) has_changed |= add(access);
    return has_changed;
  }

  // With the counters' capacities, it drops those that so many have followed.
  void settle(const AluWait& wait) {
    llvm::erase_if(accesses,
                   [&](const Access& access) { return access.later >= wait.*access.counter(); });
  }
};

// What is finished has read its sources.
AluWait wait_of(const Op& op) {
  AluWait wait = op.alu_wait();
  for (const std::optional<std::uint8_t> remaining : op.wait.value_or(Wait()).values)
    wait.memory_sources = std::min(wait.memory_sources, remaining.value_or(UINT8_MAX));
  return wait;
}

void check(const Op& op, Place place, const Processor& processor, ExpertState& state,
           Faults& faults) {
  Fault fault{.rule = "hazard",
              .severity = Severity::warning,
              .place = place,
              .remark = "the kernel has turned expert scheduling on",
              .mistake = UINT64_MAX - 1};
  for (const Access& access : state.accesses) {
    const bool is_early = access.is_result() ? !op.is(kind::valu) && (access.is_in(op.reads) ||
                                                                      access.is_in(op.writes))
                                             : access.is_in(op.writes);
    std::uint8_t& remaining = fault.remedy.alu.*access.counter();
    if (!is_early || access.later >= remaining) continue;
    remaining = access.later;
    fault.cause = access.place;
    const std::string name = register_name(access.registers.first, access.registers.count);
    fault.predicate =
        access.is_result()
            ? cat("uses ", name,
                  " in a memory instruction before the vector ALU may have written it")
            : cat("overwrites ", name, " before a memory instruction may have read it");
  }
  if (!fault.cause) return;
  fault.breaks_rule = true;
  fault.fix = fault.remedy.advice(processor);
  state.settle(fault.remedy.alu);
  faults.push_back(std::move(fault));
}

void run(const Graph& graph, const Block& block, ExpertState& state, Faults& faults) {
  graph.for_each_in(block, [&](Place place, const Op& op) {
    if (sets_scheduling(op))
      state = mode_set_by(op) == expert_mode ? ExpertState{true, state.accesses} : ExpertState();
    if (!state.is_on) return;
    if (op.is(kind::valu | kind::memory)) {
      check(op, place, graph.text.processor(), state, faults);
      const Pipe pipe = pipe_of(op);
      for (Access& access : state.accesses) access.later += access.pipe == pipe ? 1 : 0;
      for (const Registers& registers : op.is(kind::valu) ? op.writes : op.reads) {
        if (registers.is_vector()) state.add({registers, pipe, place});
      }
    }
    state.settle(wait_of(op));
  });
}

}  // namespace

void check_expert_mode(const Graph& graph, Faults& faults) {
  if (graph.text.processor().major < 12 || (graph.kinds & kind::setreg) == 0) return;
  graph.for_each([&](Place place, const Op& op) {
    if (!sets_scheduling(op) || mode_set_by(op) == 0 || mode_set_by(op) == expert_mode) return;
    faults.push_back({"not-analysed", Severity::warning,
                      "sets a scheduling mode whose hazards are not checked",
                      "use the constant 0 or 2, or check the waits by hand", place});
  });
  find_faults<ExpertState>(
      graph, [](const Block&) { return ExpertState(); },
      [&](auto&&... arguments) { run(graph, arguments...); }, faults);
}

}  // namespace wavekiln::code
