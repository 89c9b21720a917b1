// Vector comparisons. Each has a cmpx twin that writes its mask to EXEC too, or on RDNA only there.
#include <utility>

#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/compare.h"
#include "emu/semantics/floating.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

void add(Lowerings& table, std::string_view name, std::string_view type,
         const LaneFunction& function, Quirks quirks = {}) {
  table.add(cat("v_cmp_", name, '_', type), vector_lowering(function, quirks));
  quirks.writes_exec = true;
  table.add(cat("v_cmpx_", name, '_', type), vector_lowering(function, quirks));
}

template <class T, unsigned Relations>
constexpr const LaneFunction& comparison() {
  constexpr auto function = sem::compare<T, Relations>;
  if constexpr (std::integral<T> && sizeof(T) == 4) {
    return hot<function>;
  } else {
    return simd<function>;
  }
}

// A test for equality could hold in one lane between two for which it does not.
template <class T, unsigned Relations>
constexpr Quirks quirks_of_comparison() {
  constexpr bool is_monotonic = std::has_single_bit(Relations & (sem::less | sem::greater));
  if constexpr (std::integral<T> && sizeof(T) >= 4 && is_monotonic)
    return {.on_progressions = &flat<sem::compare<T, Relations>>};
  return {};
}

template <class T>
void add_comparisons(Lowerings& table, std::string_view type) {
  [&]<unsigned... Relations>(std::integer_sequence<unsigned, Relations...>) {
    (add(table,
         Float<T> ? sem::float_relation_names[Relations]
                  : sem::integer_relation_names[Relations % 8],
         type, comparison<T, Relations>(), quirks_of_comparison<T, Relations>()),
     ...);
  }(std::make_integer_sequence<unsigned, Float<T> ? 16 : 8>());
  if constexpr (Float<T>) {
    add(table, "class", type, folding<sem::is_in_class<T>, 0b010, sem::is_in_known_class<T>>,
        {.sees_denormals = true});
  }
}

}  // namespace

void add_vector_compare_ops(Lowerings& table) {
  add_comparisons<i16>(table, "i16");
  add_comparisons<u16>(table, "u16");
  add_comparisons<i32>(table, "i32");
  add_comparisons<u32>(table, "u32");
  add_comparisons<i64>(table, "i64");
  add_comparisons<u64>(table, "u64");
  add_comparisons<f16>(table, "f16");
  add_comparisons<f32>(table, "f32");
  add_comparisons<f64>(table, "f64");
}

}  // namespace wavekiln::emu
