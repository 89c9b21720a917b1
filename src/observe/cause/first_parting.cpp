#include "observe/cause/first_parting.h"

#include <algorithm>
#include <set>

#include "isa/effects.h"
#include "observe/cause/matching.h"

namespace wavekiln::observe {
namespace {

using Index = DataFlow::Index;
using Operand = DataFlow::Operand;
using Role = Operand::Role;
using Pair = std::array<Index, 2>;  // The original's execution, and the edit's.

constexpr Index nothing = DataFlow::nothing;
constexpr unsigned original = 0;
constexpr unsigned edited = 1;
// Each looks through a whole wave.
constexpr unsigned most_hops = 256;

class Search {
 public:
  explicit Search(const std::array<DataFlow, 2>& flows) : flows_(flows), matching_(flows) {}

  std::optional<Parting> run() {
    std::optional<Pair> pair = start();
    if (!pair) return std::nullopt;
    std::set<Pair> seen;
    while (seen.size() < most_hops && seen.insert(*pair).second) {
      const std::optional<Pair> earlier = hop(*pair);
      if (!earlier) break;
      pair = earlier;
    }
    return describe(*pair);
  }

 private:
  [[nodiscard]] Pair with_counterpart(unsigned side, Index index) const {
    Pair pair{};
    pair[side] = index;
    pair[1 - side] = matching_.counterpart(side, index);
    return pair;
  }

  [[nodiscard]] std::optional<Pair> start() const {
    std::vector<Index> ends;
    std::ranges::copy_if(flows_[edited].ends, std::back_inserter(ends),
                         [&](Index end) { return matching_.is_unmatched(edited, end); });
    if (!ends.empty()) return with_counterpart(edited, earliest_source(ends));
    // The edit has stored elsewhere, or not at all.
    for (const Index end : flows_[original].ends) {
      if (matching_.is_unmatched(original, end)) return with_counterpart(original, end);
    }
    return std::nullopt;
  }

  // The long way back, along values that the original never had, needs no counterparts.
  [[nodiscard]] Index earliest_source(std::vector<Index> waiting) const {
    std::unordered_set<Index> reached(waiting.begin(), waiting.end());
    while (!waiting.empty()) {
      const Index index = waiting.back();
      waiting.pop_back();
      for (const Operand& operand : flows_[edited].operands_of(index)) {
        if (matching_.is_unmatched(edited, operand.producer) &&
            !matching_.is_familiar(index, operand) && reached.insert(operand.producer).second) {
          waiting.push_back(operand.producer);
        }
      }
    }
    return *std::ranges::min_element(reached);
  }

  // The operands of one side that the other's do not agree with.
  [[nodiscard]] std::vector<const Operand*> differing(const Pair& pair, unsigned side,
                                                      Role role) const {
    std::vector<const Operand*> all;
    for (const Operand& operand : flows_[side].operands_of(pair[side])) {
      const Operand* other = matching_.like(operand, 1 - side, pair[1 - side]);
      if (operand.role == role && other != nullptr &&
          matching_.first_different_lane(operand, *other))
        all.push_back(&operand);
    }
    return all;
  }

  [[nodiscard]] bool differ_in(const Pair& pair, Role role) const {
    return !differing(pair, edited, role).empty();
  }

  // An instruction may be spelled otherwise, as with its operands swapped, and do the same.
  [[nodiscard]] bool have_same_effect(const Pair& pair) const {
    const auto operands = flows_[edited].operands_of(pair[edited]);
    const bool has_results = std::ranges::count(operands, Role::output, &Operand::role) != 0;
    return has_results && !differ_in(pair, Role::output) && !differ_in(pair, Role::mask);
  }

  [[nodiscard]] std::optional<Pair> by_branch(unsigned side, Index index) const {
    return matching_.first_other_branch(side, index);
  }

  // To an earlier pair that explains this one, if there is any.
  std::optional<Pair> hop(const Pair& pair) {
    if (pair[original] == nothing) return by_branch(edited, pair[edited]);
    if (pair[edited] == nothing) return by_branch(original, pair[original]);
    // What was loaded from another address is bound to differ.
    const Role cause = differ_in(pair, Role::mask)      ? Role::mask
                       : differ_in(pair, Role::input)   ? Role::input
                       : differ_in(pair, Role::address) ? Role::decision
                                                        : Role::memory;
    std::optional<Pair> lacking;
    for (const unsigned side : {edited, original}) {
      std::set<Index> producers;
      for (const Operand* operand : differing(pair, side, cause))
        producers.insert(operand->producer);
      for (const Index producer : producers) {
        if (!matching_.is_unmatched(side, producer)) continue;
        const Pair earlier =
            with_counterpart(side, side == edited ? earliest_source({producer}) : producer);
        if (earlier[1 - side] == nothing || (side == original && earlier[edited] >= pair[edited])) {
          if (side == edited) return earlier;
          if (!lacking) lacking = {producer, nothing};
        } else if (!have_same_effect(earlier)) {
          return earlier;
        }
      }
    }
    if (const auto branch = by_branch(edited, pair[edited]);
        branch && *branch != pair && (lacking || differ_in(pair, cause))) {
      return branch;
    }
    return lacking ? lacking : misdirected_write(pair);
  }

  [[nodiscard]] bool writes_elsewhere(const Pair& twins) const {
    if (twins[original] == nothing || twins[edited] == nothing) return false;
    return std::ranges::any_of(
        flows_[edited].operands_of(twins[edited]), [&](const Operand& result) {
          const Operand* meant = matching_.like(result, original, twins[original]);
          return result.role == Role::output && meant != nullptr &&
                 !matching_.is_usual_renaming(meant->number, result.number);
        });
  }

  // If the right register holds the wrong value, a right value has gone to a wrong register.
  std::optional<Pair> misdirected_write(const Pair& pair) {
    for (const Operand* got : differing(pair, edited, Role::input)) {
      const Operand& wanted = *matching_.like(*got, original, pair[original]);
      if (!matching_.is_usual_renaming(wanted.number, got->number)) continue;
      for (const Pair& twins : {Pair{matching_.twin(edited, got->producer), got->producer},
                                Pair{wanted.producer, matching_.twin(original, wanted.producer)}}) {
        if (!writes_elsewhere(twins)) continue;
        remark_ = "it writes the same value as the original, but to the wrong register";
        return twins;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Parting::Difference> first_difference(const Pair& pair,
                                                                    Role role) const {
    const std::vector<const Operand*> all = differing(pair, edited, role);
    if (all.empty()) return std::nullopt;
    const std::array operands{matching_.like(*all[0], original, pair[original]), all[0]};
    const unsigned lane = matching_.first_different_lane(*operands[0], *operands[1]).value_or(0);
    Parting::Difference difference;
    for (const unsigned side : {original, edited}) {
      const DataFlow::Row& row = matching_.row(*operands[side]);
      const unsigned number = operands[side]->number;
      const u64 first_agpr = flows_[side].code_of(pair[side]).first_agpr;
      difference.names[side] =
          role == Role::address
              ? "address"
              : isa::register_name(
                    number < first_agpr ? number : isa::reg::first_agpr + number - first_agpr);
      difference.values[side] = row.values[row.lanes != 0 ? lane : 0];
      if (row.lanes != 0) difference.lane = lane;
    }
    return difference;
  }

  [[nodiscard]] Parting describe(const Pair& pair) const {
    Parting parting{.remark = remark_};
    for (const unsigned side : {original, edited}) {
      if (pair[side] == nothing) continue;
      const DataFlow& flow = flows_[side];
      parting.sides[side] = {flow.code_of(pair[side]).text, flow.code_of(pair[side]).location};
      const DataFlow::WaveName& wave = flow.waves[flow.executions[pair[side]].wave];
      parting.workgroup = wave.group;
      parting.wave = wave.number;
    }
    if (pair[original] == nothing || pair[edited] == nothing) return parting;
    for (const Role role : {Role::address, Role::input, Role::mask}) {
      if (auto difference = first_difference(pair, role)) parting.input = std::move(difference);
    }
    parting.result = first_difference(pair, Role::output);
    if (differ_in(pair, Role::decision)) parting.remark = "the branch goes the other way";
    return parting;
  }

  const std::array<DataFlow, 2>& flows_;
  Matching matching_;
  std::string remark_;
};

}  // namespace

std::optional<Parting> find_first_parting(const std::array<DataFlow, 2>& flows) {
  return Search(flows).run();
}

}  // namespace wavekiln::observe
