// What the operators of an expression do. Integers are worked out in 64 bits.
#pragma once

#include "observe/debug/scope.h"

namespace wavekiln::observe {

Value truth(bool is_so);
Result<bool> is_true(const Value& value, const Scope& scope);
Result<Value> without_reference(const Value& value, const Scope& scope);
Result<Value> convert(const Value& value, const TypePointer& type, const Scope& scope);
Result<Value> apply_unary(char sign, const Value& value, const Scope& scope);
Result<Value> apply_binary(std::string_view sign, const Value& left, const Value& right,
                           const Scope& scope);
// Of a vector register, the index is a lane.
Result<Value> element_of(const Value& base, const Value& index, const Scope& scope);
// A name such as `f16` gives the same bytes as numbers of that type.
Result<Value> member_of(const Value& base, const std::string& name, const Scope& scope);

}  // namespace wavekiln::observe
