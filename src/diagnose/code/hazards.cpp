#include "diagnose/code/hazards.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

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

bool is_linked(Link link, const Op& first, const Op& second) {
  const auto reads = [&](auto condition) { return meet(first.writes, second.reads, condition); };
  const auto reads_one = [&](auto condition) {
    return reads([&](const Registers&, const Registers& source) { return condition(source); });
  };
  const auto overwrites = [&](Field field) {
    return meet(first.reads, second.writes,
                [&](auto& source, auto&) { return source.is_vector() && source.field == field; });
  };
  const auto is_named_sgpr = [](const Registers& source) {
    return !source.is_vector() && source.field != Field::none;
  };
  const auto reads_accumulator = [&](bool is_same) {
    return reads([&](const Registers& result, const Registers& source) {
      return source.field == Field::src2 &&
             is_same == (result.first == source.first && result.count == source.count);
    });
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
    case Link::reads_mask:
      return reads_one([](auto& source) {
        return source.field == Field::src2 ||
               (source.field == Field::none && source.first == reg::vcc);
      });
    case Link::reads_vcc: return reads_one([](auto& source) { return source.first == reg::vcc; });
    case Link::selects_lane:
      return reads_one([](auto& source) { return source.field == Field::src1; });
    case Link::overwrites_vgpr: return meet_in_vgprs(first.writes, second.writes);
    case Link::reads_factor:
      return reads_one(
          [&](auto& source) { return source.is_vector() && !is_accumulator(second, source); });
    case Link::reads_accumulator: return reads_accumulator(true) || reads_accumulator(false);
    case Link::reads_same_accumulator: return reads_accumulator(true);
    case Link::reads_shifted_accumulator: return reads_accumulator(false);
    case Link::uses_in_other_opcode:
      return first.opcode != second.opcode && (meet_in_vgprs(first.writes, second.reads) ||
                                               meet_in_vgprs(first.writes, second.writes));
    case Link::overwrites_accumulator: return overwrites(Field::src2);
    case Link::overwrites_data: return overwrites(Field::vdata);
    case Link::spoils_replay:
      return !first.writes.empty() && (meet(first.reads, second.writes, always) ||
                                       meet(second.reads, second.writes, always));
    case Link::same_hardware_register:
      return bit_field(first.constant ^ second.constant, 0, 6) == 0;
  }
  return false;
}

// More than any hazard needs.
constexpr int forever = 64;

int ticks_of(const Op& op, const Hazard& hazard) {
  const int wait_states = op.is(kind::nop) ? static_cast<int>(op.constant % 16) + 1 : 1;
  switch (hazard.clock) {
    case Clock::wait_states: return wait_states;
    case Clock::valu_instructions: return op.is(kind::valu);
    case Clock::working_valu_instructions: return op.is(kind::valu & ~kind::vector_nop);
    case Clock::transcendental_latency:
      if (op.is(kind::vmem | kind::lds | kind::valu_drain)) return forever;
      return op.is(kind::transcendental) ? 3 : op.is(kind::valu);
    case Clock::atomic_latency:
      return op.is(kind::valu) || op.info().group == isa::Group::wait ? forever : wait_states;
    case Clock::clause: return !op.is(hazard.second);
  }
  return forever;
}

// Two instructions that are too close.
struct Encounter {
  const Hazard* hazard = nullptr;
  Place first = 0;
  Place second = 0;
  int needed = 0;
  int elapsed = 0;
  bool is_certain = true;  // No conditional branch lies between.

  [[nodiscard]] int missing() const { return needed - elapsed; }
  [[nodiscard]] bool is_proved() const { return is_certain && hazard->severity == Severity::error; }
};

class Walker {
 public:
  explicit Walker(const Graph& graph) : graph_(graph) {}

  void start(const Hazard& hazard, const Block& block, Place place) {
    const Op& first = graph_.text[place];
    entered_.clear();
    steps_left_ = hazard.clock == Clock::clause ? longest_clause : most_steps;
    walk({&hazard, place, place + first.words, hazard.distance.after(first)}, block);
  }

  // For each instruction that comes too early, what it is furthest from satisfying.
  std::map<Place, Encounter> worst;

 private:
  // Some clocks stand still over scalar code.
  static constexpr unsigned most_steps = 256;
  // LLVM looks no further, so shipped libraries have longer ones.
  static constexpr unsigned longest_clause = 5;

  void walk(Encounter at, const Block& block) {
    const Hazard& hazard = *at.hazard;
    const Op& first = graph_.text[at.first];
    for (; at.second < block.end; at.second += graph_.text[at.second].words) {
      if (at.missing() <= 0 || steps_left_ == 0) return;
      --steps_left_;
      const Op& op = graph_.text[at.second];
      if (op.is(hazard.second) && is_linked(hazard.link, first, op)) return record(at);
      // The matrix core works in order, so from here on only the later result matters.
      if (op.is(kind::mfma) && first.is(kind::mfma) && meet_in_vgprs(first.writes, op.writes))
        return;
      at.elapsed += ticks_of(op, hazard);
    }
    // A call takes longer than any hazard lasts.
    if (at.missing() <= 0 || block.ends_in_call) return;
    at.is_certain &= block.successors.size() == 1 && !block.has_other_exit;
    const int at_branch = at.elapsed;
    for (const BlockIndex successor : block.successors) {
      at.elapsed = at_branch + skips_branch(block, graph_.blocks[successor]);
      const auto was_entered_sooner = [&](const std::pair<BlockIndex, int>& entry) {
        return entry.first == successor && entry.second <= at.elapsed;
      };
      if (llvm::any_of(entered_, was_entered_sooner)) continue;
      entered_.emplace_back(successor, at.elapsed);
      at.second = graph_.blocks[successor].begin;
      walk(at, graph_.blocks[successor]);
    }
  }

  // LLVM counts the s_branch after a conditional branch on both paths. A taken branch has to fetch
  // its target, so it is given that one wait state more.
  [[nodiscard]] bool skips_branch(const Block& from, const Block& to) const {
    return from.successors.size() == 2 && to.begin != from.end &&
           graph_.text[from.end].flow == Flow::branch;
  }

  void record(const Encounter& encounter) {
    const auto rank = [](const Encounter& one) {
      return std::pair(one.is_proved(), one.missing());
    };
    Encounter& known = worst.try_emplace(encounter.second, encounter).first->second;
    if (rank(encounter) > rank(known)) known = encounter;
  }

  const Graph& graph_;
  std::vector<std::pair<BlockIndex, int>> entered_;  // With the time that had elapsed.
  unsigned steps_left_ = 0;
};

// Before GFX9, s_nop holds three bits.
std::string nops_for(int states, const Processor& processor) {
  const int longest = processor.major >= 9 ? 16 : 8;
  std::vector<std::string> nops;
  for (; states > 0; states -= longest)
    nops.push_back(cat("`s_nop ", std::min(states, longest) - 1, '`'));
  return join(nops, " and ");
}

std::string filler_for(const Encounter& encounter, const Processor& processor) {
  switch (encounter.hazard->clock) {
    case Clock::valu_instructions: return "`v_nop`";
    case Clock::working_valu_instructions: return "`v_mov_b32 v0, v0`";
    case Clock::transcendental_latency: return "`s_waitcnt_depctr 0xfff`";
    default: return nops_for(encounter.missing(), processor);
  }
}

Fault describe(const Encounter& encounter, const Processor& processor) {
  const Hazard& hazard = *encounter.hazard;
  const bool counts_valu = hazard.clock == Clock::valu_instructions ||
                           hazard.clock == Clock::working_valu_instructions ||
                           hazard.clock == Clock::transcendental_latency;
  return {"hazard",
          severity_if_proved(encounter.is_proved()),
          cat(hazard.what, " after ",
              count_of(encounter.elapsed, counts_valu ? "vector instruction" : "wait state"),
              ", but ", processor.name, " needs ", encounter.needed),
          cat("put ", filler_for(encounter, processor), " before it"),
          encounter.second,
          encounter.first,
          encounter.is_certain ? "" : "a conditional branch lies between the two"};
}

}  // namespace

void check_hazards(const Graph& graph, std::span<const Hazard> hazards, Faults& faults) {
  Kinds present = 0;
  graph.for_each([&](Place, const Op& op) { present |= op.kinds; });
  llvm::SmallVector<const Hazard*, 32> possible;
  Kinds opening = 0;
  for (const Hazard& hazard : hazards) {
    if ((present & hazard.first) == 0 || (present & hazard.second) == 0) continue;
    possible.push_back(&hazard);
    opening |= hazard.first;
  }

  Walker walker(graph);
  for (const Block& block : graph.blocks) {
    graph.for_each_in(block, [&](Place place, const Op& op) {
      if (!op.is(opening)) return;
      for (const Hazard* hazard : possible) {
        if (op.is(hazard->first)) walker.start(*hazard, block, place);
      }
    });
  }

  // An unrolled loop repeats one mistake many times.
  using Mistake = std::tuple<const Hazard*, isa::Opcode, isa::Opcode, int, bool>;
  std::map<Mistake, std::size_t> reported;
  for (const auto& [place, encounter] : walker.worst) {
    const Mistake mistake{encounter.hazard, graph.text[encounter.first].opcode,
                          graph.text[place].opcode, encounter.missing(), encounter.is_certain};
    const auto [entry, is_new] = reported.try_emplace(mistake, faults.size());
    if (is_new) {
      faults.push_back(describe(encounter, graph.text.processor()));
    } else {
      ++faults[entry->second].repeats;
    }
  }
}

}  // namespace wavekiln::code
