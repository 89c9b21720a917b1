#include "diagnose/code/hazards.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StableHashing.h>

#include "diagnose/code/stopwatch.h"

#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;
using List = std::span<const Registers>;

// Whether one of `later` overlaps one of `earlier`, and the two satisfy `condition`.
bool meet(List earlier, List later, auto condition) {
  return llvm::any_of(earlier, [&](const Registers& a) {
    return llvm::any_of(later,
                        [&](const Registers& b) { return a.overlaps(b) && condition(a, b); });
  });
}

bool meet_in_vgprs(List earlier, List later) {
  return meet(earlier, later, [](const Registers& a, const Registers&) { return a.is_vector(); });
}

// In a sparse WMMA, the third source is an index, and the accumulator has no field of its own.
bool is_accumulator(const Op& op, const Registers& source) {
  if (op.is(kind::wmma) && op.info().matrix.is_sparse) return source.field == Field::none;
  return source.field == Field::src2 || source.field == Field::none;
}

unsigned hardware_register_of(const Op& op) { return bit_field(op.immediate, 0, 6); }

constexpr unsigned mode_register = 1;
constexpr unsigned trap_status_register = 3;

// Compilers set the whole of MODE, with VSKIP clear, and wait for nothing.
bool writes_vskip(const Op& setreg) {
  constexpr unsigned vskip_bit = 28;
  const unsigned first = bit_field(setreg.immediate, 6, 5);
  const unsigned bits = bit_field(setreg.immediate, 11, 5) + 1;
  if (hardware_register_of(setreg) != mode_register || vskip_bit - first >= bits) return false;
  return bits == 1 || bit_field(setreg.constants[0].value_or(0), vskip_bit - first, 1) != 0;
}

bool is_named_sgpr(const Registers& source) {
  return !source.is_vector() && source.field != Field::none;
}

bool is_mask(const Registers& source) {
  return source.field == Field::src2 || (source.field == Field::none && source.first == reg::vcc);
}

// `is_same` asks for exactly the registers of the result, and otherwise for an overlap.
bool adds_to_result(const Op& first, const Op& second, bool is_same) {
  return meet(first.writes, second.reads, [&](const Registers& result, const Registers& source) {
    return source.field == Field::src2 &&
           is_same == (result.first == source.first && result.count == source.count);
  });
}

bool is_linked(Link link, const Op& first, const Op& second) {
  const auto reads_one = [&](auto condition) {
    return meet(first.writes, second.reads, [&](auto&, auto& source) { return condition(source); });
  };
  const auto overwrites = [&](Field field) {
    return meet(first.reads, second.writes,
                [&](auto& source, auto&) { return source.is_vector() && source.field == field; });
  };
  const auto always = [](auto&&...) { return true; };

  switch (link) {
    case Link::any: return true;
    case Link::reads_vgpr: return meet_in_vgprs(first.writes, second.reads);
    case Link::reads_sgpr: return reads_one(is_named_sgpr);
    case Link::reads_constant:
      return reads_one([&](auto& source) {
        return is_named_sgpr(source) &&
               !(source.field == Field::src2 && second.is(kind::carry_in | kind::cndmask));
      });
    case Link::reads_mask: return reads_one(is_mask);
    case Link::reads_vcc: return reads_one([](auto& source) { return source.first == reg::vcc; });
    case Link::permutes_vgpr:
      return reads_one(
          [](auto& source) { return source.is_vector() && source.field == Field::src0; });
    case Link::reads_unpermuted:
      return reads_one(
          [](auto& source) { return source.is_vector() && source.field != Field::src0; });
    case Link::selects_lane:
      return reads_one([](auto& source) { return source.field == Field::src1; });
    case Link::overwrites_vgpr: return meet_in_vgprs(first.writes, second.writes);
    case Link::only_overwrites_vgpr:
      return meet_in_vgprs(first.writes, second.writes) &&
             !meet_in_vgprs(first.writes, second.reads);
    case Link::reads_factor:
      return reads_one(
          [&](auto& source) { return source.is_vector() && !is_accumulator(second, source); });
    case Link::reads_accumulator:
      return adds_to_result(first, second, true) || adds_to_result(first, second, false);
    case Link::reads_same_accumulator: return adds_to_result(first, second, true);
    case Link::reads_shifted_accumulator: return adds_to_result(first, second, false);
    case Link::uses_in_other_opcode:
      return first.opcode != second.opcode && (meet_in_vgprs(first.writes, second.reads) ||
                                               meet_in_vgprs(first.writes, second.writes));
    case Link::overwrites_accumulator: return overwrites(Field::src2);
    case Link::overwrites_factor:
      return overwrites(Field::src0) || overwrites(Field::src1) ||
             (first.info().matrix.is_sparse && overwrites(Field::src2));
    case Link::overwrites_data: return overwrites(Field::vdata);
    case Link::overwrites_sgpr_source:
      return meet(first.reads, second.writes, [&](auto& source, auto& result) {
        return !source.is_vector() && (result.field != Field::none || second.is(kind::valu));
      });
    case Link::overwrites_exec_source:
      return meet(first.reads, second.writes,
                  [](auto& source, auto&) { return source.first / 2 == reg::exec / 2; });
    case Link::spoils_replay:
      return !first.writes.empty() && (meet(first.reads, second.writes, always) ||
                                       meet(second.reads, second.writes, always));
    case Link::same_hardware_register:
      return hardware_register_of(first) == hardware_register_of(second);
    case Link::reads_mode: return hardware_register_of(second) == mode_register;
    case Link::sets_vskip: return writes_vskip(first);
    case Link::sets_trap_status: return hardware_register_of(first) == trap_status_register;
  }
  return false;
}

// More than any hazard needs.
constexpr int forever = 64;

// The way from an instruction that opens a hazard to a later one.
struct Encounter {
  const Hazard& hazard;
  const Op& first;
  Stopwatch watch{first};
  int needed = hazard.distance.after(first);
  int elapsed = 0;  // By the hazard's clock.
  int transcendentals = 0;
  bool has_crossed = hazard.across == 0;
  bool is_certain = true;      // No conditional branch lies between.
  bool was_held_back = false;  // By an instruction for which the hardware does keep the order.

  [[nodiscard]] bool is_over() const { return elapsed >= needed; }

  void pass(const Op& op) {
    watch.pass(op);
    elapsed += op.is(hazard.ended_by) ? forever : ticks_of(op);
    has_crossed |= op.is(hazard.across);
    was_held_back |= op.is(kind::salu) && first.is(kind::valu_sgpr_write) &&
                     meet(first.writes, op.reads, [](auto&&...) { return true; });
    // The matrix core works in order, so from here on only the later result matters.
    if (op.is(kind::mfma) && first.is(kind::mfma) && meet_in_vgprs(first.writes, op.writes))
      elapsed = forever;
  }

  int ticks_of(const Op& op) {
    switch (hazard.clock) {
      case Clock::wait_states: return op.wait_states();
      case Clock::vector_instructions: return op.is(kind::valu);
      case Clock::transcendental_latency:
        return op.is(kind::transcendental) && ++transcendentals == 2 ? forever : op.is(kind::valu);
      case Clock::atomic_latency:
        return op.is(kind::valu) || op.info().group == Group::wait ? forever : op.wait_states();
      case Clock::clause: return !op.is(hazard.second);
      case Clock::none: return 0;
    }
    return forever;
  }

  // A matrix instruction goes through its registers from the first to the last, a share in each
  // pass. So it gives its first results sooner than the manuals promise, and needs its last
  // sources later. A store takes its data one register after the other too.
  [[nodiscard]] int slack_for(const Op& second) const {
    int slack = forever;
    meet(first.writes, second.reads, [&](const Registers& result, const Registers& source) {
      const unsigned later_results = result.end() - std::min(result.end(), source.end());
      const unsigned earlier_sources = result.first - std::min(result.first, source.first);
      const unsigned reading = second.is(kind::memory) ? source.count : second.passes;
      const unsigned passes =
          first.passes * later_results / result.count + reading * earlier_sources / source.count;
      slack = std::min(slack, static_cast<int>(passes));
      return false;
    });
    return slack == forever ? 0 : slack;
  }

  [[nodiscard]] bool is_harmful(const Op& second) const {
    if (hazard.severity != Severity::error || was_held_back) return false;
    if (hazard.clock != Clock::wait_states) return true;
    // Between two matrix instructions, the manuals have allowed for the unit's being busy.
    const int time = first.is(kind::mfma) && second.is(kind::mfma) ? watch.now() : watch.at(second);
    return time + (hazard.leeway != 0 ? hazard.leeway + slack_for(second) : 0) < needed;
  }
};

std::string predicate_for(const Encounter& encounter, const Processor& processor) {
  const Hazard& hazard = encounter.hazard;
  if (hazard.clock == Clock::none)
    return cat(hazard.what, ", and ", processor.name, " does not wait for that");
  const bool counts_valu =
      hazard.clock == Clock::transcendental_latency || hazard.clock == Clock::vector_instructions;
  return cat(hazard.what, " after ",
             count_of(encounter.elapsed, counts_valu ? "vector instruction" : "wait state"),
             ", but ",
             hazard.severity == Severity::note ? "LLVM keeps " : cat(processor.name, " needs "),
             encounter.needed);
}

class Walker {
 public:
  Walker(const Graph& graph, std::span<const Hazard> table, Faults& faults)
      : graph_(graph), table_(table), faults_(faults) {}

  void start(const Hazard& hazard, const Block& block, Place place) {
    first_ = place;
    entered_.clear();
    path_.clear();
    steps_left_ = hazard.clock == Clock::clause ? longest_clause : most_steps;
    const Op& first = graph_.text[place];
    walk({hazard, first}, block, place + first.words);
  }

 private:
  // Some clocks stand still over scalar code.
  static constexpr unsigned most_steps = 256;
  // LLVM looks no further, so shipped libraries have longer ones.
  static constexpr unsigned longest_clause = 5;

  void walk(Encounter at, const Block& block, Place place) {
    for (; place < block.end; place += graph_.text[place].words) {
      if (at.is_over() || steps_left_ == 0) return;
      --steps_left_;
      path_.push_back(place);
      const Op& op = graph_.text[place];
      if (op.is(at.hazard.second) && at.has_crossed && is_linked(at.hazard.link, at.first, op))
        return record(at, op);
      at.pass(op);
    }
    // A call takes longer than any hazard lasts.
    if (at.is_over() || block.ends_in_call) return;
    at.is_certain &= block.successors.size() == 1 && !block.has_other_exit;
    const int at_branch = at.elapsed;
    const std::size_t length = path_.size();
    for (const BlockIndex successor : block.successors) {
      const Block& next = graph_.blocks[successor];
      at.elapsed = at_branch + (at.hazard.clock == Clock::wait_states && skips_branch(block, next));
      const auto was_entered_sooner = [&](const Entry& entry) {
        return entry.block == successor && entry.elapsed <= at.elapsed &&
               entry.has_crossed == at.has_crossed;
      };
      if (llvm::any_of(entered_, was_entered_sooner)) continue;
      entered_.push_back({successor, at.elapsed, at.has_crossed});
      path_.resize(length);
      walk(at, next, next.begin);
    }
  }

  // LLVM counts the s_branch after a conditional branch on both paths. A taken branch has to fetch
  // its target, so it is given that one wait state more.
  [[nodiscard]] bool skips_branch(const Block& from, const Block& to) const {
    return from.successors.size() == 2 && to.begin != from.end &&
           graph_.text[from.end].flow == Flow::branch;
  }

  void record(const Encounter& encounter, const Op& second) {
    const Hazard& hazard = encounter.hazard;
    const Processor& processor = graph_.text.processor();
    Fault& fault =
        faults_.emplace_back("hazard", hazard.severity, predicate_for(encounter, processor));
    fault.place = path_.back();
    fault.cause = first_;
    fault.path = path_;
    fault.remedy = hazard.remedy;
    if (fault.remedy == Remedy()) {
      (hazard.clock == Clock::vector_instructions ? fault.remedy.vector_nops
                                                  : fault.remedy.wait_states) =
          encounter.needed - encounter.elapsed;
    }
    fault.fix = fault.remedy.advice(processor);
    fault.breaks_rule = hazard.severity == Severity::error && encounter.is_certain;
    fault.is_harmful = encounter.is_harmful(second);
    if (hazard.severity == Severity::note) {
      fault.remark = "AMD's own kernels do without it";
    } else if (!encounter.is_certain) {
      fault.remark = "a conditional branch lies between the two";
    } else if (fault.breaks_rule && !fault.is_harmful) {
      fault.remark = "AMD's own kernels leave as little time, so a card is likely to get it right";
    }
    if (hazard.severity == Severity::error)
      fault.severity = severity_if_proved(fault.breaks_rule && fault.is_harmful);
    // An unrolled loop repeats one mistake many times. Errors are told apart more finely.
    fault.mistake = &hazard - table_.data() + 1;
    if (fault.severity != Severity::error) return;
    fault.mistake =
        llvm::stable_hash_combine(fault.mistake, static_cast<unsigned>(encounter.first.opcode),
                                  static_cast<unsigned>(second.opcode), encounter.elapsed);
  }

  struct Entry {
    BlockIndex block;
    int elapsed;
    bool has_crossed;
  };

  const Graph& graph_;
  std::span<const Hazard> table_;
  Faults& faults_;
  Place first_ = 0;
  std::vector<Place> path_;
  std::vector<Entry> entered_;
  unsigned steps_left_ = 0;
};

}  // namespace

void check_hazards(const Graph& graph, std::span<const Hazard> hazards, Faults& faults) {
  const Kinds present = graph.kinds;
  llvm::SmallVector<const Hazard*, 32> possible;
  Kinds opening = 0;
  for (const Hazard& hazard : hazards) {
    if ((present & hazard.first) == 0 || (present & hazard.second) == 0) continue;
    possible.push_back(&hazard);
    opening |= hazard.first;
  }

  Walker walker(graph, hazards, faults);
  for (const Block& block : graph.blocks) {
    graph.for_each_in(block, [&](Place place, const Op& op) {
      if (!op.is(opening)) return;
      for (const Hazard* hazard : possible) {
        if (op.is(hazard->first)) walker.start(*hazard, block, place);
      }
    });
  }
}

}  // namespace wavekiln::code
