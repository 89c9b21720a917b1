#include "emu/jit/idioms.h"

#include <algorithm>

#include "emu/jit/value_numbers.h"
#include "emu/semantics/bitwise.h"
#include "emu/semantics/compare.h"
#include "emu/semantics/division.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/transcendental.h"
#include "emu/semantics/usual.h"

namespace wavekiln::emu::jit {

// It differs from sem::subtract only in the sign of a NaN. The worker finds it by its name.
inline f32 difference(f32 a, f32 b) { return a - b; }

namespace {

using namespace sem;
using Number = ValueNumbers::Number;

template <Float F>
constexpr Fusion whole_division = fusing<refined_quotient<F>>(
    Fusion::Form::lanes, 0, &usual_case<usual::divides_exactly<F>, usual::refined_quotient<F>>);
constexpr Fusion whole_root = fusing<refined_root>(
    Fusion::Form::lanes, 0, &usual_case<usual::is_refinable, usual::refined_root>);

constexpr Fusion exact_root = fusing<square_root<f64>>(Fusion::Form::lanes);
constexpr Fusion moved_dword = fusing<move<u32>>(Fusion::Form::lanes);

constexpr Fusion plain_difference = fusing<difference>(Fusion::Form::lanes);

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

  // The steps around those, which make a root of any number. The last two choose a dword each.
  Number scaled_radicand(Number x) { return scaled_if_tiny(x, x, 256); }
  template <auto IsInClass>
  std::array<Number, 2> dwords_of_root(Number x) {
    constexpr u32 zeros_and_infinity = 0x260;
    const Number radicand = scaled_radicand(x);
    const Number near = scaled_if_tiny(root(radicand), x, -128);
    const Number is_own_root = numbers_.of_flag_beside(
        call<IsInClass>({radicand, numbers_.of_constant(zeros_and_infinity)}));
    const auto dword = [&](unsigned index) {
      return call<second_if<u32>>(
          {numbers_.of_dword_in(near, index), numbers_.of_dword_in(radicand, index)}, is_own_root);
    };
    return {dword(0), dword(1)};
  }

 private:
  static constexpr bool is_wide = std::same_as<F, f64>;

  template <auto Function>
  Number call(std::array<Number, 3> operands, Number flag = {}) {
    return numbers_.of_call(typeid(OneLane<Function>), operands, flag);
  }
  Number scaled_if_tiny(Number number, Number x, i32 power) {
    const Number is_tiny =
        numbers_.of_flag_beside(call<compare<F, greater>>({constant(0x1p-767), x}));
    const Number chosen =
        call<second_if<u32>>({Number(), numbers_.of_constant(bits_of(power))}, is_tiny);
    return call<scale_by_power_of_two<F, i32>>({number, chosen});
  }
  Number constant(F value) { return numbers_.of_constant(bits_of(value)); }
  Number times(Number a, Number b) { return call<multiply<F>>({a, b}); }
  Number fma(Number a, Number b, Number c) { return call<fused_multiply_add<F>>({a, b, c}); }

  ValueNumbers& numbers_;
};

class Shortener {
 public:
  explicit Shortener(Segment& segment) : segment_(segment) {
    for (const Operation& operation : segment.operations) {
      if (operation.dst.is_temporary()) spare_row_ = std::max(spare_row_, operation.dst.end());
    }
  }

  void run() {
    const std::vector<const Fusion*> fusions = std::exchange(segment_.fusions, {});
    for (auto given = fusions.begin();
         Operation operation : std::exchange(segment_.operations, {})) {
      const Fusion* fusion = *given++;
      const Number result = numbers_.result_of(operation, *fusion);
      if (operation.form == Fusion::Form::lanes) {
        shorten_division<f32>(operation, fusion);
        shorten_division<f64>(operation, fusion);
        shorten_root(operation, fusion, result);
        shorten_scaled_root(operation, fusion, result);
      }
      numbers_.note(operation, result);
      add(operation, fusion);
    }
  }

 private:
  struct Radicand {
    Operand operand;
    Number number;
  };

  void add(const Operation& operation, const Fusion* fusion) {
    segment_.operations.push_back(operation);
    segment_.fusions.push_back(fusion);
  }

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

  // The idiom overwrites its number, so the root is taken at its start, and waits in temporaries.
  void shorten_scaled_root(Operation& operation, const Fusion*& fusion, Number result) {
    const Operand x = operation.operands.front();
    Idiom<f64> idiom(numbers_);
    if (is_one_of<scale_by_power_of_two<f64, i32>>(*fusion->function) &&
        result == idiom.scaled_radicand(numbers_.in(x)) && spare_row_ + 2 <= row::first_vgpr) {
      add({.operands = {x}, .dst = rows(spare_row_, 2), .form = Fusion::Form::lanes}, &exact_root);
      for (const auto [low, high] : {idiom.dwords_of_root<is_in_class<f64>>(numbers_.in(x)),
                                     idiom.dwords_of_root<is_in_known_class<f64>>(numbers_.in(x))})
        roots_.insert({{low, rows(spare_row_)}, {high, rows(spare_row_ + 1)}});
      spare_row_ += 2;
    } else if (roots_.contains(result) && is_one_of<second_if<u32>>(*fusion->function)) {
      operation = {.operands = {Operand{.place = roots_[result]}},
                   .dst = operation.dst,
                   .form = Fusion::Form::lanes};
      fusion = &moved_dword;
    }
  }

  Segment& segment_;
  unsigned spare_row_ = row::first_temporary;
  std::map<Number, Place> roots_;  // Where their dwords wait.
  ValueNumbers numbers_;
  std::map<Number, Radicand> radicands_;  // By the number that its root will have.
};

bool begins_an_idiom(const Fusion* fusion) {
  return fusion->function != nullptr &&
         is_one_of<division_scale<f32>, division_scale<f64>, reciprocal_square_root<f64>>(
             *fusion->function);
}

}  // namespace

bool is_idiom(const Fusion* fusion) {
  return fusion == &whole_division<f32> || fusion == &whole_division<f64> || fusion == &whole_root;
}

void shorten_idioms(Segment& segment) {
  if (std::ranges::any_of(segment.fusions, begins_an_idiom)) Shortener(segment).run();
  for (const Fusion*& fusion : segment.fusions) {
    if (fusion->form == Fusion::Form::lanes && is_one_of<subtract<f32>>(*fusion->function))
      fusion = &plain_difference;
  }
}

}  // namespace wavekiln::emu::jit
