// gfx1250's arithmetic on bf16s. It rounds to nearest and keeps denormals, whatever the mode.
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/conversion.h"
#include "emu/semantics/float_format.h"
#include "emu/semantics/floating.h"
#include "emu/semantics/modifier.h"
#include "emu/semantics/transcendental.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

template <class... Sources>
struct Narrowed {
  template <auto Function, bool Clamps>
  static u16 in_bf16(Sources... sources) {
    const f64 result = Function(f64{from_bf16(sources)}...);
    return encode(format::bf16, Clamps ? clamp_to_unit(result, {1}) : result);
  }
};

f64 sum(f64 a, f64 b) { return a + b; }

// The product is exact, and may lie halfway between two bf16s. So an addend must not be lost.
f64 product_and_sum(f64 a, f64 b, f64 c) {
  const f64 product = a * b;
  const bool is_lost = c != 0 && is_finite(product) && product + c == product;
  return product + (is_lost ? std::copysign(product * 0x1p-40, c) : c);
}

f64 inverse(f64 x) { return 1 / x; }
f64 root(f64 x) { return std::sqrt(x); }
f64 inverse_root(f64 x) { return 1 / std::sqrt(x); }
f64 two_to_the(f64 x) { return std::exp2(x); }
f64 logarithm(f64 x) { return std::log2(x); }

template <auto Function, class... Sources>
Lowering lowering(Form form) {
  using Of = Narrowed<Sources...>;
  const Lowering lower =
      vector_lowering(unfused<Of::template in_bf16<Function, false>>,
                      {.form = form, .saturating = unfused<Of::template in_bf16<Function, true>>});
  return [lower](Emitter& emitter) {
    if (emitter.bits(Field::omod) != 0) emitter.unsupported("with an output modifier");
    lower(emitter);
  };
}

template <f64 (*Function)(f64)>
Lowering of_one() {
  return lowering<Function, u16>(Form::ordinary);
}

template <f64 (*Function)(f64, f64)>
Lowering of_two_pairs() {
  return lowering<Function, u16, u16>(Form::packed);
}

}  // namespace

void add_vector_bf16_ops(Lowerings& table) {
  table.add({
      {"v_pk_add_bf16", of_two_pairs<sum>()},
      {"v_pk_mul_bf16", of_two_pairs<multiply<f64>>()},
      {"v_pk_min_num_bf16", of_two_pairs<min_number<f64>>()},
      {"v_pk_max_num_bf16", of_two_pairs<max_number<f64>>()},
      {"v_pk_fma_bf16", lowering<product_and_sum, u16, u16, u16>(Form::packed)},
      {"v_rcp_bf16", of_one<inverse>()},
      {"v_sqrt_bf16", of_one<root>()},
      {"v_rsq_bf16", of_one<inverse_root>()},
      {"v_exp_bf16", of_one<two_to_the>()},
      {"v_log_bf16", of_one<logarithm>()},
      {"v_sin_bf16", of_one<sine<f64>>()},
      {"v_cos_bf16", of_one<cosine<f64>>()},
      {"v_tanh_bf16", of_one<hyperbolic_tangent<f64>>()},
  });
}

}  // namespace wavekiln::emu
