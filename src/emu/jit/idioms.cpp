#include "emu/jit/idioms.h"

#include <algorithm>

#include "emu/jit/value_numbers.h"
#include "emu/semantics/division.h"
#include "emu/semantics/transcendental.h"
#include "emu/semantics/usual.h"

namespace wavekiln::emu::jit {
namespace {

using namespace sem;
using Number = ValueNumbers::Number;

template <Float F>
constexpr Fusion whole_division = fusing<refined_quotient<F>>(
    Fusion::Form::lanes, 0, &usual_case<usual::divides_exactly<F>, usual::refined_quotient<F>>);
constexpr Fusion whole_root = fusing<refined_root>(
    Fusion::Form::lanes, 0, &usual_case<usual::is_refinable, usual::refined_root>);

// Goes through an idiom with the numbers of its values.
template <Float F>
class Idiom {
 public:
  explicit Idiom(ValueNumbers& numbers) : numbers_(numbers) {}

  // The steps of refined_quotient, but for the last.
  Number division(Number numerator, Number denominator) {
    const Number over = call<division_scale<F>>({numerator, denominator, numerator});
    const Number under = call<division_scale<F>>({denominator, denominator, numerator});
    Number inverse = call<reciprocal<F>>({under});
    for (int step = 0; step < (is_wide ? 2 : 1); ++step)
      inverse = fma(fma(-under, inverse, constant(1)), inverse, inverse);
    Number near = times(over, inverse);
    if (!is_wide) near = fma(fma(-under, near, over), inverse, near);
    return call<division_last_step<F>>({fma(-under, near, over), inverse, near},
                                       numbers_.of_flag_beside(over));
  }

  // The steps of refined_root.
  Number root(Number x) {
    const Number estimate = call<reciprocal_square_root<F>>({x});
    const Number rough = times(x, estimate);
    const Number rough_slope = times(constant(0.5), estimate);
    const Number error = fma(-rough_slope, rough, constant(0.5));
    const Number slope = fma(rough_slope, error, rough_slope);
    Number near = fma(rough, error, rough);
    for (int step = 0; step < 2; ++step) near = fma(fma(-near, near, x), slope, near);
    return near;
  }

 private:
  static constexpr bool is_wide = std::same_as<F, f64>;

  template <auto Function>
  Number call(std::array<Number, 3> operands, Number flag = {}) {
    return numbers_.of_call(typeid(OneLane<Function>), operands, flag);
  }
  Number constant(F value) { return numbers_.of_constant(bits_of(value)); }
  Number times(Number a, Number b) { return call<multiply<F>>({a, b}); }
  Number fma(Number a, Number b, Number c) { return call<fused_multiply_add<F>>({a, b, c}); }

  ValueNumbers& numbers_;
};

class Shortener {
 public:
  void take(Operation& operation, const Fusion*& fusion) {
    const Number result = numbers_.result_of(operation, *fusion);
    if (operation.form == Fusion::Form::lanes) {
      shorten_division<f32>(operation, fusion);
      shorten_division<f64>(operation, fusion);
      shorten_root(operation, fusion, result);
    }
    numbers_.note(operation, result);
  }

 private:
  struct Radicand {
    Operand operand;
    Number number;
  };

  template <Float F>
  void shorten_division(Operation& operation, const Fusion*& fusion) {
    if (!is_one_of<division_fixup<F>>(*fusion->function)) return;
    const auto [near, denominator, numerator] = operation.operands;
    if (numbers_.in(near) !=
        Idiom<F>(numbers_).division(numbers_.in(numerator), numbers_.in(denominator)))
      return;
    operation.operands = {numerator, denominator};
    fusion = &whole_division<F>;
  }

  void shorten_root(Operation& operation, const Fusion*& fusion, Number result) {
    const Operand a = operation.operands.front();
    if (is_one_of<reciprocal_square_root<f64>>(*fusion->function) && a.place.is_vgpr())
      radicands_[Idiom<f64>(numbers_).root(numbers_.in(a))] = {a, numbers_.in(a)};
    // A copy of the root has its number too.
    const auto found = radicands_.find(result);
    if (found == radicands_.end() || !is_one_of<fused_multiply_add<f64>>(*fusion->function)) return;
    const auto [operand, number] = found->second;
    if (numbers_.in(operand) != number) return;
    operation.operands = {operand};
    fusion = &whole_root;
  }

  ValueNumbers numbers_;
  std::map<Number, Radicand> radicands_;  // By the number that its root will have.
};

bool begins_an_idiom(const Fusion* fusion) {
  return fusion->function != nullptr &&
         is_one_of<division_scale<f32>, division_scale<f64>, reciprocal_square_root<f64>>(
             *fusion->function);
}

}  // namespace

void shorten_idioms(Segment& segment) {
  if (std::ranges::none_of(segment.fusions, begins_an_idiom)) return;
  Shortener shortener;
  for (auto fusion = segment.fusions.begin(); Operation& operation : segment.operations)
    shortener.take(operation, *fusion++);
}

}  // namespace wavekiln::emu::jit
