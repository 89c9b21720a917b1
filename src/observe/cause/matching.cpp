#include "observe/cause/matching.h"

#include <algorithm>
#include <set>

namespace wavekiln::observe {
namespace {

using Role = DataFlow::Operand::Role;
constexpr DataFlow::Index unmatched = DataFlow::nothing;

// Once for each, however many producers it has.
void for_each_operand(const DataFlow& flow, DataFlow::Index index, auto visit) {
  const DataFlow::Operand* last = nullptr;
  for (const DataFlow::Operand& operand : flow.operands_of(index)) {
    if (last == nullptr || last->position != operand.position || last->role != operand.role)
      visit(operand);
    last = &operand;
  }
}

}  // namespace

Matching::Matching(const std::array<DataFlow, 2>& both) : flows(both) {
  struct Tally {
    std::array<u32, 2> counts{};
    std::array<Index, 2> last{};
  };
  std::unordered_map<u64, Tally> tallies;
  std::array<std::vector<const Tally*>, 2> tally_of;
  for (const unsigned side : {0, 1}) {
    for (const DataFlow::Row& one : flows[side].rows) rows_[one.hash] = &one;
    for (Index index = 0; index < flows[side].executions.size(); ++index) {
      runs_[side].by_wave[wave_of(side, index)].push_back(index);
      Tally& tally = tallies[signature(side, index)];
      ++tally.counts[side];
      tally.last[side] = index;
      tally_of[side].push_back(&tally);
    }
  }
  for (const unsigned side : {0, 1}) {
    for (const Tally* tally : tally_of[side]) {
      runs_[side].is_unmatched.push_back(tally->counts[side] > tally->counts[1 - side]);
      runs_[side].twins.push_back(tally->counts == std::array{1U, 1U} ? tally->last[1 - side]
                                                                      : unmatched);
    }
  }
  for (Index index = 0; index < flows[0].executions.size(); ++index) {
    for (const Operand& operand : flows[0].operands_of(index))
      familiar_.insert(mixed(wave_of(0, index), operand.value));
  }
  count_renamings();
}

// Each instruction has one vote, however often it ran.
void Matching::count_renamings() {
  std::set<u32> codes;
  for (Index index = 0; index < flows[0].executions.size(); ++index) {
    const Index other = twin(0, index);
    if (other == unmatched || !codes.insert(flows[0].executions[index].code).second) continue;
    for_each_operand(flows[0], index, [&](const Operand& operand) {
      const Operand* renamed = like(operand, 1, other);
      if (renamed != nullptr && (operand.role == Role::input || operand.role == Role::output))
        ++renamings_[operand.number][renamed->number];
    });
  }
}

bool Matching::is_usual_renaming(unsigned original, unsigned edited) const {
  // With no better evidence, a register keeps its name if nearly all the others do.
  unsigned kept = 0;
  unsigned all = 0;
  for (const auto& [from, votes] : renamings_) {
    for (const auto [to, count] : votes) {
      kept += from == to ? count : 0;
      all += count;
    }
  }
  if (kept >= 0.9 * all) return original == edited;
  const auto votes = renamings_.find(original);
  if (votes == renamings_.end() || !votes->second.contains(edited)) return false;
  return std::ranges::none_of(
      votes->second, [&](const auto& vote) { return vote.second > votes->second.at(edited); });
}

u64 Matching::wave_of(unsigned side, Index index) const {
  const DataFlow::WaveName& wave = flows[side].waves[flows[side].executions[index].wave];
  return mixed(wave.group_number << 8, wave.number);
}

u64 Matching::signature(unsigned side, Index index) const {
  const DataFlow& flow = flows[side];
  // A fault may have cut it short.
  if (flow.executions[index].operand_count == 0) return side;
  u64 hash = mixed(wave_of(side, index), flow.code_of(index).form);
  for_each_operand(flow, index, [&](const Operand& operand) { hash = mixed(hash, operand.value); });
  return hash;
}

bool Matching::is_familiar(Index reader, const Operand& operand) const {
  return familiar_.contains(mixed(wave_of(1, reader), operand.value));
}

std::span<const Matching::Index> Matching::others_in_wave(unsigned side, Index index) const {
  const auto& waves = runs_[1 - side].by_wave;
  const auto found = waves.find(wave_of(side, index));
  return found != waves.end() ? std::span(found->second) : std::span<const Index>();
}

const Matching::Operand* Matching::like(const Operand& operand, unsigned side, Index index) const {
  for (const Operand& other : flows[side].operands_of(index)) {
    if (other.position == operand.position && other.role == operand.role) return &other;
  }
  return nullptr;
}

// Negative if the two cannot stand for each other.
int Matching::likeness(unsigned side, Index own, Index other) const {
  const DataFlow::Code& code = flows[side].code_of(own);
  const DataFlow::Code& other_code = flows[1 - side].code_of(other);
  const auto theirs = flows[1 - side].operands_of(other);
  int score = code.form == other_code.form ? 2 : 0;
  unsigned inputs = 0;
  unsigned shared_inputs = 0;
  for_each_operand(flows[side], own, [&](const Operand& operand) {
    const Operand* partner = like(operand, 1 - side, other);
    const bool is_same = partner != nullptr && partner->value == operand.value;
    const bool is_moved = !is_same && operand.role == Role::input &&
                          std::ranges::any_of(theirs, [&](const Operand& it) {
                            return it.role == Role::input && it.value == operand.value;
                          });
    score += is_same ? 3 : is_moved ? 2 : 0;
    if (operand.role != Role::input) return;
    ++inputs;
    shared_inputs += is_same || is_moved ? 1 : 0;
  });
  if (code.opcode == other_code.opcode) return score + 4;
  return inputs != 0 && shared_inputs == inputs ? score : -1;
}

Matching::Index Matching::counterpart(unsigned side, Index index) const {
  // It is expected about where the last matched execution before this one has its twin.
  const std::vector<Index>& own = runs_[side].by_wave.at(wave_of(side, index));
  const std::span<const Index> others = others_in_wave(side, index);
  const auto place = std::ranges::lower_bound(own, index);
  auto anchor = place;
  while (anchor != own.begin() && twin(side, *anchor) == unmatched) --anchor;
  i64 expected = place - anchor;
  if (twin(side, *anchor) != unmatched)
    expected += std::ranges::lower_bound(others, twin(side, *anchor)) - others.begin();

  Index best = unmatched;
  std::pair<int, i64> best_rank{0, INT64_MIN};
  for (i64 at = 0; at < std::ssize(others); ++at) {
    if (!is_unmatched(1 - side, others[at]) || flows[1 - side].operands_of(others[at]).empty())
      continue;
    const std::pair rank{likeness(side, index, others[at]), -std::abs(at - expected)};
    if (rank <= best_rank) continue;
    best = others[at];
    best_rank = rank;
  }
  return best;
}

std::optional<std::array<Matching::Index, 2>> Matching::first_other_branch(unsigned side,
                                                                           Index index) const {
  const auto branches_in = [&](unsigned run, std::span<const Index> executions) {
    std::vector<std::pair<u64, Index>> all;
    for (const Index one : executions) {
      const auto operands = flows[run].operands_of(one);
      if (!operands.empty() && operands.back().role == Role::decision)
        all.emplace_back(operands.back().value, one);
    }
    return all;
  };
  const auto own = branches_in(side, runs_[side].by_wave.at(wave_of(side, index)));
  const auto others = branches_in(1 - side, others_in_wave(side, index));
  const auto decision = &std::pair<u64, Index>::first;
  const auto [mine, theirs] = std::ranges::mismatch(own, others, {}, decision, decision);
  if (mine == own.end() || theirs == others.end() || mine->second > index) return std::nullopt;
  std::array<Index, 2> both{};
  both[side] = mine->second;
  both[1 - side] = theirs->second;
  return both;
}

std::optional<unsigned> Matching::first_different_lane(const Operand& original,
                                                       const Operand& edited) const {
  const DataFlow::Row& a = row(original);
  const DataFlow::Row& b = row(edited);
  const LaneMask lanes = a.lanes == 0 && b.lanes == 0   ? 1
                         : a.lanes == 0 || b.lanes == 0 ? a.lanes | b.lanes
                                                        : a.lanes & b.lanes;
  for (LaneMask left = lanes; left != 0; left &= left - 1) {
    const unsigned lane = first_lane(left);
    if (a.values[a.lanes != 0 ? lane : 0] != b.values[b.lanes != 0 ? lane : 0]) return lane;
  }
  return std::nullopt;
}

}  // namespace wavekiln::observe
