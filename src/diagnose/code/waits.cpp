#include "diagnose/code/waits.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "diagnose/code/dataflow.h"
#include "diagnose/code/pending.h"
#include "diagnose/code/stopwatch.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;

enum class Use : std::uint8_t { read, overwrite, barrier, lds_read, function_return };

// An instruction that comes too early for an operation.
struct Conflict {
  Use use = Use::read;
  Pending pending;
  Place place = 0;
  bool has_later_loads = false;
};

bool any_touched(std::span<const Registers> list, const Pending& pending) {
  return llvm::any_of(list, [&](const Registers& registers) { return pending.touches(registers); });
}

// The calling convention keeps the return address in s[30:31].
bool is_return(const Op& op, const Block& block) {
  return op.flow == Flow::indirect_branch && block.successors.empty() && !op.reads.empty() &&
         op.reads.front().first == 30;
}

class WaitAnalysis {
 public:
  explicit WaitAnalysis(const Graph& graph) : graph_(graph), processor_(graph.text.processor()) {}

  // Nothing if the analysis gave up. A function returns with nothing outstanding, so the code
  // after a call starts afresh.
  std::optional<std::vector<Conflict>> find_conflicts() {
    auto at_entry = settle<PendingSet>(
        graph_, [](const Block&) { return PendingSet(); },
        [&](const Block& block, PendingSet& pending) {
          if (work_ > most_work) pending = {};
          run(block, pending);
          conflicts_.resize(std::min<std::size_t>(conflicts_.size(), 1));
        });
    if (work_ > most_work) return std::nullopt;
    if (conflicts_.empty()) return conflicts_;
    // Those seen so far were judged before all paths were known.
    conflicts_.clear();
    for (auto [block, pending] : llvm::zip(graph_.blocks, at_entry)) {
      if (pending) run(block, *pending);
    }
    return std::move(conflicts_);
  }

  // Whether every path from the load comes to a read of its result before any wait for it.
  [[nodiscard]] bool always_meets_read(const Pending& seen) const {
    const Op& load = graph_.text[seen.place];
    std::vector<std::pair<Place, Pending>> paths{
        {seen.place, pending_from(load, seen.operation, seen.place, seen.registers)}};
    std::set<std::pair<Place, unsigned>> visited;
    for (Place skipped = load.words; !paths.empty(); skipped = 0) {
      auto [place, pending] = paths.back();
      paths.pop_back();
      const Block& block = graph_.block_holding(place);
      for (place += skipped; place < block.end; place += graph_.text[place].words) {
        const Op& op = graph_.text[place];
        if (any_touched(op.reads, pending)) break;
        if (any_touched(op.writes, pending) || !pending.survives(op, processor_) ||
            !pending.is_on_every_path) {
          return false;
        }
      }
      if (place < block.end) continue;
      if (block.has_other_exit || block.ends_in_call) return false;
      for (const BlockIndex successor : block.successors) {
        const Place begin = graph_.blocks[successor].begin;
        if (visited.emplace(begin, pending.fewest_later).second) paths.emplace_back(begin, pending);
      }
    }
    return true;
  }

 private:
  void run(const Block& block, PendingSet& pending) {
    graph_.for_each_in(block, [&](Place place, const Op& op) {
      if (op.is(kind::barrier)) check_barrier(pending, place);
      while (auto conflict = worst_conflict(pending, op, block)) {
        conflict->place = place;
        assume_fixed(*conflict, pending);
        conflicts_.push_back(*conflict);
      }
      pending.step(op, place, processor_);
      work_ += pending.all().size();
    });
    if (!block.ends_in_call) return;
    for (Pending& one : pending.all()) one.is_callers = true;
  }

  // Past the barrier, another wave may read or write the same part of LDS.
  void check_barrier(const PendingSet& set, Place place) {
    const Pending* newest = nullptr;
    for (const Pending& pending : set.all()) {
      if (pending.is_before_barrier &&
          (newest == nullptr || pending.fewest_later < newest->fewest_later))
        newest = &pending;
    }
    if (newest != nullptr) conflicts_.push_back({Use::barrier, *newest, place});
  }

  // The one whose fix also covers the others on its counter.
  [[nodiscard]] std::optional<Conflict> worst_conflict(const PendingSet& set, const Op& op,
                                                       const Block& block) const {
    std::optional<Conflict> worst;
    for (const Pending& pending : set.all()) {
      const auto use =
          pending.is_for_lds() ? use_of_lds(pending, op, set) : use_of(pending, op, block);
      if (use && (!worst || pending.needed_count() < worst->pending.needed_count()))
        worst = {*use, pending};
    }
    return worst;
  }

  [[nodiscard]] std::optional<Use> use_of(const Pending& pending, const Op& op,
                                          const Block& block) const {
    if (any_touched(op.reads, pending)) return Use::read;
    if (any_touched(op.writes, pending)) {
      const bool is_safe =
          op.operation && (lands_after(*op.operation, pending.operation, processor_) ||
                           loads_other_half(op, *op.operation, pending));
      return is_safe ? std::nullopt : std::optional(Use::overwrite);
    }
    return is_return(op, block) && !pending.is_callers ? std::optional(Use::function_return)
                                                       : std::nullopt;
  }

  static bool loads_other_half(const Op& op, const Operation& operation, const Pending& pending) {
    return !pending.touches(pending_from(op, operation, 0, op.writes.front()).registers);
  }

  // Pipelined code keeps loads into LDS in flight across barriers and reads, so only a read that
  // comes before any of them has been waited for is suspect.
  [[nodiscard]] std::optional<Use> use_of_lds(const Pending& pending, const Op& op,
                                              const PendingSet& set) const {
    // A barrier in LDS takes the place of the wait.
    if ((graph_.kinds & kind::lds_barrier) != 0) return std::nullopt;
    const bool is_early =
        pending.operation.unit != Unit::lds && op.is(kind::lds_read) && !set.has_filled_lds();
    return is_early ? std::optional(Use::lds_read) : std::nullopt;
  }

  // One lost wait leaves many loads unwaited for, and should be reported once.
  static void assume_fixed(Conflict& conflict, PendingSet& set) {
    const Pending& pending = conflict.pending;
    Wait wait;
    wait[pending.operation.counter] = pending.needed_count();
    set.wait(wait);
    for (Pending& later : set.all()) {
      if (later.operation.counter != pending.operation.counter || later.is_for_lds()) continue;
      conflict.has_later_loads = true;
      later.missed_wait = pending.missed_wait.value_or(conflict.place);
    }
  }

  // In operations carried past an instruction. Compiled code stays far below it.
  static constexpr std::size_t most_work = 50'000'000;

  const Graph& graph_;
  const Processor& processor_;
  std::vector<Conflict> conflicts_;
  std::size_t work_ = 0;
};

bool is_proved(const Conflict& conflict, const Op& op) {
  const Pending& pending = conflict.pending;
  if (conflict.use == Use::read) return pending.is_on_every_path;
  // Two sides of a branch may write different lanes, and a prefetch's result is never read.
  return conflict.use == Use::overwrite && pending.is_on_every_path && pending.has_same_lanes &&
         !op.operation;
}

std::string predicate_for(const Conflict& conflict, bool is_certain) {
  const Registers& registers = conflict.pending.registers;
  const std::string name = register_name(registers.first, registers.count);
  switch (conflict.use) {
    case Use::read:
      return cat(is_certain ? "reads " : "may read ", name, " before its load was waited for");
    case Use::overwrite:
      return cat("overwrites ", name, " while a load into it ", is_certain ? "is" : "may be",
                 " outstanding");
    case Use::barrier:
      return cat("may pass a barrier before its ",
                 conflict.pending.is_for_lds() ? "write to" : "read of", " LDS is complete");
    case Use::lds_read: return "reads LDS before any of its loads into LDS was waited for";
    case Use::function_return:
      return cat("may return from a function before the load into ", name, " was waited for");
  }
  return "";
}

// Without the wait, only time stands between the two instructions.
Severity severity_of(const Conflict& conflict, bool is_certain, bool is_soon) {
  if (is_certain) return severity_if_proved(is_soon);
  // Tensile leaves loads behind on paths that it never takes, such as a loop of no rounds.
  const bool is_unlikely =
      !conflict.pending.is_on_every_path &&
      (conflict.use == Use::overwrite || (conflict.use == Use::read && !is_soon));
  return is_unlikely ? Severity::note : Severity::warning;
}

Fault describe(const Conflict& conflict, bool is_certain, const Graph& graph) {
  const Processor& processor = graph.text.processor();
  const Pending& pending = conflict.pending;
  const Counter counter = pending.operation.counter;
  const bool is_soon =
      comes_before_result(graph, pending.place, pending.operation.unit, conflict.place);
  Fault fault{.rule = "missing-wait",
              .severity = severity_of(conflict, is_certain, is_soon),
              .predicate = predicate_for(conflict, is_certain),
              .place = conflict.place,
              .cause = pending.place,
              .mistake = pending.missed_wait.value_or(conflict.place) + std::uint64_t{1},
              .breaks_rule = is_certain};
  fault.remedy.counters[counter] = pending.needed_count();
  fault.fix = fault.remedy.advice(processor);
  if (conflict.has_later_loads)
    fault.fix += cat(", or `", wait_text(counter, 0, processor), "` to cover later loads too");
  if (!is_soon && conflict.use <= Use::overwrite) {
    fault.remark = "so much time passes that a card goes wrong only when the load is slow";
  } else if (!pending.operation.is_in_order) {
    fault.remark = "scalar loads return in any order, so only a count of 0 covers one";
  }
  return fault;
}

}  // namespace

void check_waits(const Graph& graph, Faults& faults) {
  // Each proof may walk the whole graph.
  constexpr std::size_t most_proofs = 256;
  WaitAnalysis analysis(graph);
  const auto conflicts = analysis.find_conflicts();
  if (!conflicts) {
    faults.push_back(
        {"not-analysed", Severity::warning,
         "has too many loads outstanding on too many paths for its waits to be checked",
         "check them with `wavekiln run --check`", graph.blocks.front().begin});
    return;
  }
  for (const auto [index, conflict] : llvm::enumerate(*conflicts)) {
    const bool is_certain = is_proved(conflict, graph.text[conflict.place]) ||
                            (index < most_proofs && conflict.use == Use::read &&
                             analysis.always_meets_read(conflict.pending));
    faults.push_back(describe(conflict, is_certain, graph));
  }
}

}  // namespace wavekiln::code
