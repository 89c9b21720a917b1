#include "observe/debug/expression.h"

#include <llvm/ADT/StringExtras.h>

#include "observe/debug/channel.h"
#include "observe/debug/operators.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

// Parsing and evaluating both recurse.
constexpr std::size_t most_tokens = 256;

// From the loosest to the tightest.
const std::vector<std::vector<std::string_view>> binary_operators{
    {"||"},       {"&&"}, {"|"},      {"^"},          {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
    {"<<", ">>"}, {"@"},  {"+", "-"}, {"*", "/", "%"}};

bool is_in_name(char letter) { return llvm::isAlnum(letter) || letter == '_' || letter == '$'; }

std::size_t token_length(llvm::StringRef text) {
  std::size_t length = 1;
  if (llvm::isDigit(text[0])) {
    const auto is_exponent_sign = [&] {
      return (text[length] == '-' || text[length] == '+') && text[length - 1] == 'e' &&
             !text.starts_with("0x");
    };
    while (length < text.size() &&
           (llvm::isAlnum(text[length]) || text[length] == '.' || is_exponent_sign())) {
      ++length;
    }
    return length;
  }
  // A range of registers, such as $v[0:3], is one name.
  if (text.starts_with('$') && text.substr(2).starts_with('[') && text.contains(']'))
    return text.find(']') + 1;
  if (is_in_name(text[0])) return text.take_while(is_in_name).size();
  constexpr std::array pairs{"||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->"};
  return llvm::is_contained(pairs, text.take_front(2)) ? 2 : 1;
}

std::optional<Value> literal(llvm::StringRef text) {
  if (u64 whole = 0; !text.rtrim("uUlL").getAsInteger(0, whole))
    return Value::of(basic_type(whole > INT64_MAX ? "u64" : "i64"), whole);
  const TypePointer type = basic_type(text.consume_back("f") ? "f32" : "f64");
  const auto number = parse_number<double>(text);
  return number ? std::optional(Value::of(type, type->number->bits_of(*number))) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(llvm::StringRef text) {
    while (!(text = text.ltrim()).empty()) {
      tokens_.push_back(text.take_front(token_length(text)).str());
      text = text.drop_front(tokens_.back().size());
    }
  }

  Result<Expression> whole() {
    if (tokens_.size() > most_tokens) return debug_error("the expression is too long", "split it");
    Expression expression = TRY(binary(0));
    if (next_ < tokens_.size()) return expected("an operator");
    return expression;
  }

 private:
  [[nodiscard]] std::string peek(std::size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : "";
  }

  bool take(std::string_view token) {
    const bool is_next = peek() == token;
    next_ += is_next ? 1 : 0;
    return is_next;
  }

  [[nodiscard]] bool is_name(std::size_t ahead) const {
    const std::string token = peek(ahead);
    return !token.empty() && is_in_name(token[0]) && !llvm::isDigit(token[0]);
  }

  [[nodiscard]] Diagnostic expected(std::string_view what) const {
    return debug_error(cat("the expression has ", peek().empty() ? "its end" : quote(peek()),
                           " where ", what, " should be"),
                       "write it as in C, with no calls or assignments");
  }

  Result<Expression> binary(std::size_t level) {
    if (level == binary_operators.size()) return unary();
    Expression left = TRY(binary(level + 1));
    while (llvm::is_contained(binary_operators[level], peek())) {
      const std::string sign = tokens_[next_++];
      const Expression right = TRY(binary(level + 1));
      left = [sign, left, right](const Scope& scope) -> Result<Value> {
        const Value first = TRY(left(scope));
        if (sign != "&&" && sign != "||")
          return apply_binary(sign, first, TRY(right(scope)), scope);
        const bool is_first_true = TRY(is_true(first, scope));
        if (is_first_true == (sign == "||")) return truth(is_first_true);
        return truth(TRY(is_true(TRY(right(scope)), scope)));
      };
    }
    return left;
  }

  // "(name)" is a cast only for a basic type, and "(name *)" for any.
  Result<std::optional<Expression>> cast() {
    std::vector<std::string> words;
    while (peek() == "(" && is_name(words.size() + 1)) words.push_back(peek(words.size() + 1));
    std::size_t stars = 0;
    while (peek(words.size() + stars + 1) == "*") ++stars;
    const std::string name = join(words, " ");
    if (words.empty() || peek(words.size() + stars + 1) != ")" || (stars == 0 && !basic_type(name)))
      return std::optional<Expression>();
    next_ += words.size() + stars + 2;
    const Expression operand = TRY(unary());
    return std::optional<Expression>([name, stars, operand](const Scope& scope) -> Result<Value> {
      TypePointer type = TRY(scope.find_type(name));
      for (std::size_t star = 0; star < stars; ++star) type = pointer_type(type);
      return convert(TRY(operand(scope)), type, scope);
    });
  }

  Result<Expression> unary() {
    if (const std::optional<Expression> converted = TRY(cast())) return *converted;
    for (const char sign : std::string_view("-!~*&")) {
      if (!take({&sign, 1})) continue;
      const Expression operand = TRY(unary());
      return Expression([sign, operand](const Scope& scope) -> Result<Value> {
        return apply_unary(sign, TRY(operand(scope)), scope);
      });
    }
    return postfix();
  }

  Result<Expression> postfix() {
    Expression base = TRY(primary());
    while (true) {
      if (take("[")) {
        const Expression index = TRY(binary(0));
        if (!take("]")) return expected("']'");
        base = [base, index](const Scope& scope) -> Result<Value> {
          return element_of(TRY(base(scope)), TRY(index(scope)), scope);
        };
      } else if (take(".") || take("->")) {
        if (!is_name(0)) return expected("a member");
        base = [base, name = tokens_[next_++]](const Scope& scope) -> Result<Value> {
          return member_of(TRY(base(scope)), name, scope);
        };
      } else {
        return base;
      }
    }
  }

  Result<Expression> primary() {
    if (take("(")) {
      Expression inner = TRY(binary(0));
      if (!take(")")) return expected("')'");
      return inner;
    }
    const std::string token = peek();
    const bool is_truth = token == "true" || token == "false";
    if (is_name(0) && !is_truth) {
      ++next_;
      return Expression([token](const Scope& scope) -> Result<Value> {
        return without_reference(TRY(scope.find(token)), scope);
      });
    }
    const std::optional<Value> value = is_truth ? truth(token == "true") : literal(token);
    if (!value) return expected("a value");
    ++next_;
    return Expression([constant = *value](const Scope&) -> Result<Value> { return constant; });
  }

  std::vector<std::string> tokens_;
  std::size_t next_ = 0;
};

}  // namespace

Result<Expression> parse_expression(std::string_view text) { return Parser(text).whole(); }

Result<> check_expression(std::string_view text) {
  TRY(parse_expression(text));
  return {};
}

}  // namespace wavekiln::observe
