#include "runtime/core/argument_types.h"

#include "support/text.h"

namespace wavekiln {
namespace {

struct Type {
  explicit Type(std::string_view name)
      : is_pointer(name.ends_with('*')),
        is_vector(name.ends_with('x')),
        element(name.substr(0, name.find_first_of("*x"))) {}

  [[nodiscard]] bool is_float() const { return element.starts_with('f'); }
  [[nodiscard]] unsigned bits() const {
    return element.empty() ? 0 : parse_number<unsigned>(element.substr(1)).value_or(0);
  }
  // Signs are not told apart, since IR has none.
  [[nodiscard]] bool is_like(const Type& other) const {
    return is_float() == other.is_float() && bits() == other.bits();
  }
  // Bytes and shorts also carry what has no type here, such as bf16.
  [[nodiscard]] bool may_hold_anything() const { return !is_float() && bits() <= 16; }

  [[nodiscard]] std::string describe() const {
    if (is_pointer) return element.empty() ? "a pointer" : cat("a pointer to ", element);
    return cat(is_vector ? "a vector of " : "a scalar of type ", element);
  }

  bool is_pointer;
  bool is_vector;
  std::string_view element;
};

bool suits(const Type& given, const Type& wanted) {
  if (wanted.is_pointer && !given.is_pointer) return given.element == "u64";
  if (wanted.is_pointer)
    return given.may_hold_anything() || wanted.may_hold_anything() || given.is_like(wanted);
  if (given.is_pointer) return false;
  // A vector may be packed into an integer. A wrong size is for the launch to refuse.
  return given.is_vector ? !wanted.is_float() : given.is_float() == wanted.is_float();
}

}  // namespace

Result<> check_argument_types(const KernelInfo& kernel, std::span<const std::string> types) {
  for (std::size_t index = 0; index < std::min(types.size(), kernel.parameters.size()); ++index) {
    const ParameterInfo& parameter = kernel.parameters[index];
    const Type given(types[index]);
    const Type wanted(parameter.type);
    if (types[index].empty() || parameter.type.empty() || suits(given, wanted)) continue;
    return Diagnostic{Status::invalid_argument, "argument-mismatch",
                      cat("argument ", index, " of ", quote(kernel.name), " is ", wanted.describe(),
                          ", but was given ", given.describe()),
                      cat("give ", wanted.is_pointer ? "a buffer" : "a scalar",
                          wanted.element.empty() ? "" : " of type ", wanted.element,
                          ", and check the order of the arguments")};
  }
  return {};
}

}  // namespace wavekiln
