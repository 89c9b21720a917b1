// Which executions of two runs are the same. See first_parting.h for the words.
#pragma once

#include <unordered_set>

#include "observe/cause/data_flow.h"

namespace wavekiln::observe {

class Matching {
 public:
  using Index = DataFlow::Index;
  using Operand = DataFlow::Operand;

  explicit Matching(const std::array<DataFlow, 2>& both);

  [[nodiscard]] bool is_unmatched(unsigned side, Index index) const {
    return index != DataFlow::nothing && runs_[side].is_unmatched[index];
  }
  // The other run's execution with the same signature, if each run has only one.
  [[nodiscard]] Index twin(unsigned side, Index index) const {
    return index != DataFlow::nothing ? runs_[side].twins[index] : index;
  }
  // The unmatched execution of the other run that is most like this one.
  [[nodiscard]] Index counterpart(unsigned side, Index index) const;
  // Whether the same wave of the original has read or written what this one of the edit reads.
  [[nodiscard]] bool is_familiar(Index reader, const Operand& operand) const;
  // Whether most of the matched code has the one register where the original has the other.
  [[nodiscard]] bool is_usual_renaming(unsigned original, unsigned edited) const;
  // The first branch in this execution's wave that goes another way than the other run's does, as
  // an execution of each run.
  [[nodiscard]] std::optional<std::array<Index, 2>> first_other_branch(unsigned side,
                                                                       Index index) const;

  // The first lane that counts in both and holds different values.
  [[nodiscard]] std::optional<unsigned> first_different_lane(const Operand& original,
                                                             const Operand& edited) const;
  [[nodiscard]] const DataFlow::Row& row(const Operand& operand) const {
    return *rows_.at(operand.value);
  }
  // Null if the execution has no operand in the same place.
  [[nodiscard]] const Operand* like(const Operand& operand, unsigned side, Index index) const;

  const std::array<DataFlow, 2>& flows;

 private:
  struct Run {
    std::map<u64, std::vector<Index>> by_wave;
    std::vector<bool> is_unmatched;
    std::vector<Index> twins;
  };

  // The same in both runs.
  [[nodiscard]] u64 wave_of(unsigned side, Index index) const;
  [[nodiscard]] u64 signature(unsigned side, Index index) const;
  [[nodiscard]] std::span<const Index> others_in_wave(unsigned side, Index index) const;
  [[nodiscard]] int likeness(unsigned side, Index own, Index other) const;
  void count_renamings();

  std::array<Run, 2> runs_;
  std::unordered_map<u64, const DataFlow::Row*> rows_;
  std::unordered_set<u64> familiar_;
  std::map<unsigned, std::map<unsigned, unsigned>> renamings_;
};

}  // namespace wavekiln::observe
