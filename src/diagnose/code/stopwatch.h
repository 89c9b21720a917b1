// The manuals count every instruction as one wait state, and let a load take any time. Hand-written
// kernels count on how long things really take. This estimates that, in wait states, to tell code
// that a card gets wrong from code that only breaks the rules. The figures are no measurements:
// they are the usual issue rates, and limits that AMD's shipped kernels keep to.
#pragma once

#include "diagnose/code/graph.h"

namespace wavekiln::code {

class Stopwatch {
 public:
  // It starts when `first` has issued.
  explicit Stopwatch(const Op& first) : matrix_is_free_at_(first.passes - 1) {}

  [[nodiscard]] int now() const { return now_; }
  // When the instruction would issue if it came next.
  [[nodiscard]] int at(const Op& op) const;
  void pass(const Op& op);

 private:
  int now_ = 0;
  int matrix_is_free_at_;
};

// Whether on some path the instruction at `use` comes before the load's result can have arrived.
bool comes_before_result(const Graph& graph, Place load, isa::Unit unit, Place use);

}  // namespace wavekiln::code
