// The expressions of `print`, `watch` and conditions: those of C that change nothing, and gdb's
// `@`.
#pragma once

#include <functional>
#include <string_view>

#include "wavekiln/result.h"

namespace wavekiln::observe {

struct Scope;
struct Value;

using Expression = std::function<Result<Value>(const Scope&)>;

Result<Expression> parse_expression(std::string_view text);
// Only for its errors.
Result<> check_expression(std::string_view text);

}  // namespace wavekiln::observe
