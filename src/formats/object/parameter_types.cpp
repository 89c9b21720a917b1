#include "formats/object/parameter_types.h"

#include <algorithm>

#include "formats/object/names.h"
#include "support/text.h"

namespace wavekiln {
namespace {

struct Spelling {
  std::string_view in_source;
  std::string_view type;
  std::uint32_t size;
};

// Those of OpenCL and of the demangler.
constexpr Spelling spellings[] = {{"bool", "u8", 1},
                                  {"char", "i8", 1},
                                  {"signed char", "i8", 1},
                                  {"unsigned char", "u8", 1},
                                  {"uchar", "u8", 1},
                                  {"short", "i16", 2},
                                  {"unsigned short", "u16", 2},
                                  {"ushort", "u16", 2},
                                  {"int", "i32", 4},
                                  {"unsigned int", "u32", 4},
                                  {"uint", "u32", 4},
                                  {"long", "i64", 8},
                                  {"long long", "i64", 8},
                                  {"unsigned long", "u64", 8},
                                  {"unsigned long long", "u64", 8},
                                  {"ulong", "u64", 8},
                                  {"half", "f16", 2},
                                  {"__half", "f16", 2},
                                  {"_Float16", "f16", 2},
                                  {"float", "f32", 4},
                                  {"double", "f64", 8}};

// "(float, A<int, 2>*)" has two.
std::vector<std::string> parameters_in(std::string_view list) {
  std::vector<std::string> parameters;
  int depth = 0;
  for (const char c : list) {
    if (c == ')' || c == '>') --depth;
    if ((depth == 0 && c == '(') || (depth == 1 && c == ',')) {
      parameters.emplace_back();
    } else if (depth > 0) {
      parameters.back() += c;
    }
    if (c == '(' || c == '<') ++depth;
  }
  return parameters;
}

std::string type_of(const ArgumentMetadata& argument, std::string spelled) {
  for (const std::string_view qualifier : {" const", " volatile", " restrict"})
    spelled = replace_all(std::move(spelled), qualifier, "");
  const bool is_pointer =
      argument.kind == "global_buffer" || (spelled.ends_with('*') && argument.size == 8);
  if (is_pointer != spelled.ends_with('*')) return is_pointer ? "*" : "";
  if (is_pointer) spelled.pop_back();
  const auto* known = std::ranges::find(spellings, trim(spelled), &Spelling::in_source);
  const bool fits = known != std::end(spellings) && (is_pointer || known->size == argument.size);
  return cat(fits ? known->type : "", is_pointer ? "*" : "");
}

}  // namespace

std::vector<std::string> parameter_types(const KernelMetadata& kernel) {
  std::vector<const ArgumentMetadata*> arguments;
  for (const ArgumentMetadata& argument : kernel.arguments) {
    if (!argument.is_hidden()) arguments.push_back(&argument);
  }
  std::vector<std::string> mangled = parameters_in(parameter_list(kernel.name));
  if (mangled.size() != arguments.size()) mangled.assign(arguments.size(), "");

  std::vector<std::string> types;
  for (const ArgumentMetadata* argument : arguments) {
    const std::string& from_name = mangled[types.size()];
    types.push_back(type_of(*argument, from_name.empty() ? argument->type : from_name));
  }
  return types;
}

}  // namespace wavekiln
