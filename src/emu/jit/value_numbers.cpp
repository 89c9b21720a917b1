#include "emu/jit/value_numbers.h"

#include <algorithm>

#include "emu/semantics/division.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/modifier.h"

namespace wavekiln::emu::jit {
namespace {

using Number = ValueNumbers::Number;

constexpr Operand flipping_the_sign{.constant = u64{1} << 63};

bool is_negated(Number number) { return static_cast<u32>(number) % 2 != 0; }

// Its first two operands are factors.
bool multiplies(const std::type_info& function) {
  using namespace sem;
  return is_one_of<multiply<f32>, fused_multiply_add<f32>, division_last_step<f32>, multiply<f64>,
                   fused_multiply_add<f64>, division_last_step<f64>>(function);
}

}  // namespace

void ValueNumbers::note(const Operation& operation, Number result) {
  write(operation.dst, result);
  write(operation.flag_out, of_flag_beside(result));
}

Number ValueNumbers::in(const Operand& operand) {
  const Place place = operand.place;
  if (!place) return of_constant(operand.constant);
  if (place.count > 2) return fresh();
  const Number low = dword_at(place.file, place.first);
  return place.count == 1 ? low : find({"pair", {low, dword_at(place.file, place.first + 1)}});
}

Number ValueNumbers::of_constant(u64 bits) {
  if (bits == 0) return {};
  if (bits <= UINT32_MAX) return find({"constant", {static_cast<Number>(bits)}});
  return find({"pair", {of_constant(bits & UINT32_MAX), of_constant(bits >> 32)}});
}

Number ValueNumbers::of_call(const std::type_info& function, std::array<Number, 3> operands,
                             Number flag) {
  auto& [a, b, c] = operands;
  if (multiplies(function)) {
    if (b < a) std::swap(a, b);
    if (is_negated(b)) std::tie(a, b) = std::pair(-a, -b);
  }
  return find({function.name(), {a, b, c, flag}});
}

Number ValueNumbers::find(const Key& key) {
  const auto [found, is_new] = known_.try_emplace(key);
  return is_new ? found->second = fresh() : found->second;
}

Number ValueNumbers::result_of(const Operation& operation, const Fusion& fusion) {
  const auto& [a, b, c] = operation.operands;
  const bool keeps_width = !a.place || a.place.count == operation.dst.count;
  const auto copied = [&] {
    return !a.place && operation.dst.count == 1 ? of_constant(a.constant & UINT32_MAX) : in(a);
  };
  if (operation.form == Fusion::Form::copy)
    return keeps_width && !operation.flag_in ? copied() : fresh();
  const bool has_fourth_operand = operation.uniform != Operand() &&
                                  std::ranges::count(operation.operands, operation.uniform) == 0;
  if (operation.form != Fusion::Form::lanes || has_fourth_operand) return fresh();

  using namespace sem;
  const std::type_info& function = *fusion.function;
  if (is_one_of<broadcast<u32>, broadcast<u64>, move<u32>, move<u64>>(function) && keeps_width)
    return copied();
  if (is_one_of<clear_and_flip, clear_and_flip_high>(function) && b == flipping_the_sign)
    return -in(a);
  return of_call(function, {in(a), in(b), in(c)}, in({.place = operation.flag_in}));
}

Number& ValueNumbers::dword_at(Place::File file, unsigned at) {
  const auto [found, is_new] = dwords_.try_emplace({file, at});
  if (is_new) found->second = fresh();
  return found->second;
}

void ValueNumbers::write(Place place, Number number) {
  for (unsigned index = 0; index < place.count; ++index) {
    dword_at(place.file, place.first + index) =
        place.count == 1 ? number : of_dword_in(number, index);
  }
  if (place.count == 2)
    known_[{"pair", {dword_at(place.file, place.first), dword_at(place.file, place.first + 1)}}] =
        number;
}

}  // namespace wavekiln::emu::jit
