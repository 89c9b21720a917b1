#include "diagnose/undefined_names.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln {
namespace {

// The functions of C's math library that ROCm's has under the same stem.
constexpr std::string_view math_stems =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 "
    "expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb j0 j1 ldexp lgamma log log10 log1p "
    "log2 logb modf nearbyint nextafter pow remainder remquo rint round scalbn sin sincos sinh "
    "sqrt "
    "tan tanh tgamma trunc y0 y1";

bool is_math_stem(std::string_view name) {
  return std::ranges::count(split(math_stems, ' '), name) != 0;
}

}  // namespace

std::string where_to_define(std::string_view name) {
  if (name.starts_with("__ocml_") || name.starts_with("__ockl_") || name.starts_with("__oclc_")) {
    return "check the name, and link the device libraries: `wavekiln build` does that for IR, and "
           "not for assembly or objects";
  }
  const std::string_view stem =
      is_math_stem(name) || !name.ends_with('f') ? name : name.substr(0, name.size() - 1);
  if (!is_math_stem(stem)) return "link in the file that defines it";
  return cat("a GPU has no libm; call the device libraries' __ocml_", stem,
             stem == name ? "_f64" : "_f32", ", which `wavekiln build` links into IR");
}

}  // namespace wavekiln
