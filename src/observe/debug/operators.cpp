#include "observe/debug/operators.h"

#include <cmath>

#include "observe/debug/channel.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

using Kind = Type::Kind;
using Wide = __int128;  // It holds any integer of either sign.

Diagnostic misused(std::string_view sign, const Value& value) {
  return debug_error(
      cat(quote(sign), " does not apply to this value of type ", quote(value.type->name)),
      "cast it, as in *(float *)$lds, or see `whatis`");
}

Result<Value> address_of_value(const Value& value, const TypePointer& pointee) {
  if (!value.storage || value.storage->is_register())
    return debug_error("the value is not in memory",
                       "build with -O0 -g, or print the value itself");
  return Value::of(pointer_type(pointee), value.storage->flat_address());
}

// An array stands for the address of its first element.
Result<Value> decayed(const Value& value) {
  return value.type->kind == Kind::array ? address_of_value(value, value.type->element) : value;
}

Result<double> real_of(const Value& value, const Scope& scope) {
  const u64 bits = TRY(value.bits(scope.state()));
  return value.type->number->to_double(bits);
}

Result<Wide> integer_of(const Value& value, const Scope& scope) {
  const u64 bits = TRY(value.bits(scope.state())) | u64{value.type->aperture} << 32;
  const NumberType& number = *value.type->number;
  if (number.kind == NumberType::Kind::unsigned_integer) return Wide{bits};
  if (!number.is_float()) return Wide{number.to_integer(bits)};
  const double real = number.to_double(bits);
  return std::abs(real) < 0x1p64 ? static_cast<Wide>(real) : Wide{0};
}

Value integer(Wide number) {
  return Value::of(basic_type(number > INT64_MAX ? "u64" : "i64"), static_cast<u64>(number));
}

std::optional<bool> compare(std::string_view sign, auto a, auto b) {
  if (sign == "==") return a == b;
  if (sign == "!=") return a != b;
  if (sign == "<") return a < b;
  if (sign == ">") return a > b;
  if (sign == "<=") return a <= b;
  if (sign == ">=") return a >= b;
  return std::nullopt;
}

Result<Value> on_reals(std::string_view sign, const Value& left, const Value& right,
                       const Scope& scope) {
  const double a = TRY(real_of(left, scope));
  const double b = TRY(real_of(right, scope));
  if (const auto answer = compare(sign, a, b)) return truth(*answer);
  const bool is_double = left.type->number->name == "f64" || right.type->number->name == "f64";
  const TypePointer type = basic_type(is_double ? "f64" : "f32");
  const auto real = [&](double number) { return Value::of(type, type->number->bits_of(number)); };
  if (sign == "+") return real(a + b);
  if (sign == "-") return real(a - b);
  if (sign == "*") return real(a * b);
  if (sign == "/") return real(a / b);
  return misused(sign, left.type->number->is_float() ? left : right);
}

Result<Value> on_integers(std::string_view sign, Wide a, Wide b) {
  if (const auto answer = compare(sign, a, b)) return truth(*answer);
  if ((sign == "/" || sign == "%") && b == 0)
    return debug_error("the expression divides by zero", "check the divisor");
  const auto wrapped = [](Wide number) { return static_cast<unsigned __int128>(number); };
  switch (sign[0]) {
    case '+': return integer(a + b);
    case '-': return integer(a - b);
    case '*': return integer(static_cast<Wide>(wrapped(a) * wrapped(b)));
    case '/': return integer(a / b);
    case '%': return integer(a % b);
    case '&': return integer(a & b);
    case '|': return integer(a | b);
    case '^': return integer(a ^ b);
    case '<': return integer(static_cast<Wide>(wrapped(a) << (b & 63)));
    default: return integer(a >> (b & 63));
  }
}

Result<Value> repeated(const Value& first, Wide count) {
  if (!first.storage) return misused("@", first);
  if (count < 1 || count > UINT32_MAX)
    return debug_error("the count after '@' is out of range", "give one from 1 up");
  return Value{array_type(first.type, static_cast<u64>(count)), first.storage};
}

std::optional<Value> find_member(const Value& record, const std::string& name, const Wave& wave,
                                 unsigned depth = 0) {
  for (const Type::Member& member : record.type->members()) {
    if (member.name == name) return record.member(member, wave);
    if (!member.name.empty() || member.type->kind != Kind::record || depth > 16) continue;
    if (auto inner = find_member(record.member(member, wave), name, wave, depth + 1)) return inner;
  }
  return std::nullopt;
}

}  // namespace

Value truth(bool is_so) { return Value::of(basic_type("int"), is_so ? 1 : 0); }

Result<bool> is_true(const Value& value, const Scope& scope) {
  return TRY(real_of(TRY(decayed(value)), scope)) != 0;
}

Result<Value> without_reference(const Value& value, const Scope& scope) {
  const bool is_reference = value.type->kind == Kind::reference && value.is_known();
  return is_reference ? value.target(scope.state(), scope.lane) : value;
}

Result<Value> convert(const Value& value, const TypePointer& type, const Scope& scope) {
  if (type->number == nullptr) return misused(type->name, value);
  const Value from = TRY(decayed(value));
  return Value::of(type, type->number->is_float() ? type->number->bits_of(TRY(real_of(from, scope)))
                                                  : static_cast<u64>(TRY(integer_of(from, scope))));
}

Result<Value> apply_unary(char sign, const Value& value, const Scope& scope) {
  switch (sign) {
    case '&': return address_of_value(value, value.type);
    case '!': return truth(!TRY(is_true(value, scope)));
    case '-': return apply_binary("-", integer(0), value, scope);
    case '~': return apply_binary("^", integer(-1), value, scope);
    default:
      return value.type->element ? element_of(value, integer(0), scope) : misused("*", value);
  }
}

Result<Value> apply_binary(std::string_view sign, const Value& left, const Value& right,
                           const Scope& scope) {
  if (sign == "@") return repeated(left, TRY(integer_of(right, scope)));
  const std::array operands{TRY(decayed(left)), TRY(decayed(right))};
  const Wide a = TRY(integer_of(operands[0], scope));
  const Wide b = TRY(integer_of(operands[1], scope));
  const Type& first = *operands[0].type;
  const Type& second = *operands[1].type;
  if (first.number->is_float() || second.number->is_float())
    return on_reals(sign, operands[0], operands[1], scope);
  if (sign == "+" && second.kind == Kind::pointer && first.kind != Kind::pointer)
    return apply_binary(sign, right, left, scope);
  if (first.kind != Kind::pointer || (sign != "+" && sign != "-")) return on_integers(sign, a, b);
  const u64 stride = std::max<u64>(first.element->size, 1);
  if (second.kind == Kind::pointer) return integer((a - b) / stride);
  return Value::of(pointer_type(first.element),
                   static_cast<u64>(a) + static_cast<u64>(sign == "+" ? b : -b) * stride);
}

Result<Value> element_of(const Value& base, const Value& index, const Scope& scope) {
  const Type& type = *base.type;
  const auto number = static_cast<u64>(TRY(integer_of(index, scope)));
  if (type.element && type.element->size != 0) {
    if (type.kind == Kind::array) return base.part(type.element, number * type.element->size);
    return TRY(base.target(scope.state(), scope.lane))
        .part(type.element, number * type.element->size);
  }
  Value in_lane = base;
  if (!in_lane.storage || in_lane.storage->space != Storage::Space::vector_registers)
    return misused("[]", base);
  if (number >= scope.state().lane_count())
    return debug_error(cat("there is no lane ", number), "count from 0");
  in_lane.storage->lane = number;
  return in_lane;
}

Result<Value> member_of(const Value& base, const std::string& name, const Scope& scope) {
  const Type& type = *base.type;
  if (type.kind == Kind::pointer && type.element->kind == Kind::record)
    return member_of(TRY(base.target(scope.state(), scope.lane)), name, scope);
  if (type.kind == Kind::record) {
    if (const auto member = find_member(base, name, scope.state()))
      return without_reference(*member, scope);
  }
  if (const std::size_t axis = std::string_view("xyzw").find(name);
      type.kind == Kind::array && name.size() == 1 && axis < type.count()) {
    return base.part(type.element, axis * type.element->size);
  }
  if (const NumberType* number = find_number_type(name); number && type.size % number->size == 0) {
    const u64 count = type.size / number->size;
    return base.part(count == 1 ? basic_type(name) : array_type(basic_type(name), count), 0);
  }
  return debug_error(cat(quote(type.name), " has no member ", quote(name)),
                     "print the whole value");
}

}  // namespace wavekiln::observe
