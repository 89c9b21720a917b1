#include "build/cc/signature.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln::cc {
namespace {

using Kind = HostValue::Kind;

std::vector<ArgumentMetadata> visible_arguments(const KernelMetadata& kernel) {
  std::vector<ArgumentMetadata> arguments = kernel.arguments;
  std::erase_if(arguments, [](const ArgumentMetadata& argument) { return argument.is_hidden(); });
  return arguments;
}

bool is_pointer(const ArgumentMetadata& argument) { return argument.kind == "global_buffer"; }

// Empty if the metadata does not say.
std::optional<Kind> kind_of(const ArgumentMetadata& argument) {
  if (is_pointer(argument)) return Kind::pointer;
  std::string_view type = argument.type;
  if (type == "half" || type == "float" || type == "double") return Kind::floating;
  if (type.starts_with('u')) type.remove_prefix(1);
  if (type == "char" || type == "short" || type == "int" || type == "long") return Kind::integer;
  return std::nullopt;
}

// Whether these values, all of them, are the argument.
bool make_up(std::span<const HostValue> values, const ArgumentMetadata& argument) {
  const HostValue& first = values.front();
  if (values.size() == 2) {
    // What follows the second piece is padding, which only the struct's alignment could tell.
    return first.kind == Kind::piece && values[1].kind == Kind::piece && argument.size <= 16 &&
           argument.size >= 8 + values[1].size;
  }
  switch (first.kind) {
    case Kind::indirect: return !is_pointer(argument);
    case Kind::piece:
      return first.size == argument.size || (first.size < argument.size && argument.size <= 8);
    case Kind::pointer: return is_pointer(argument) && argument.size == first.size;
    case Kind::integer:
    case Kind::floating:
      return first.size == argument.size && kind_of(argument).value_or(first.kind) == first.kind;
    default: return first.size == argument.size && !is_pointer(argument);
  }
}

// Finds the ways in which the host's values could be the kernel's arguments.
struct Search {
  std::vector<ArgumentMetadata> arguments;
  // An empty struct takes a byte on the device and nothing on the host. Only a mangled name can
  // vouch for there being one.
  std::vector<bool> may_be_empty;
  std::vector<Grouping> found;

  void extend(const Grouping& start, std::span<const HostValue> values) {
    const std::size_t index = start.size();
    if (index == arguments.size() && values.empty()) found.push_back(start);
    if (index == arguments.size() || found.size() > 1) return;
    for (const unsigned count : {0, 1, 2}) {
      const bool fits =
          count == 0
              ? index < may_be_empty.size() && may_be_empty[index] && arguments[index].size <= 1
              : count <= values.size() && make_up(values.first(count), arguments[index]);
      if (!fits) continue;
      Grouping longer = start;
      longer.push_back(count);
      extend(longer, values.subspan(count));
    }
  }
};

bool is_mangled(std::string_view symbol) { return symbol.starts_with("_Z"); }

std::string describe(const HostValue& value) {
  switch (value.kind) {
    case Kind::pointer: return "pointer";
    case Kind::integer: return cat(value.size, "-byte integer");
    case Kind::floating: return value.type;
    case Kind::vector: return cat(value.size, "-byte vector");
    case Kind::piece: return cat(count_of(value.size, "byte"), " of a struct");
    case Kind::in_memory: return cat(value.size, "-byte struct");
    default: return "object";
  }
}

std::string describe(const ArgumentMetadata& argument) {
  std::string type = argument.type.empty() ? cat(argument.size, "-byte value") : argument.type;
  return cat(is_pointer(argument) ? "pointer" : type,
             argument.name.empty() ? "" : ' ' + quote(argument.name));
}

template <class T>
std::string signature_text(const std::string& symbol, const std::vector<T>& parameters) {
  std::vector<std::string> parts;
  for (const T& parameter : parameters) parts.push_back(describe(parameter));
  if (!is_mangled(symbol)) return cat("extern \"C\" ", name_alone(symbol), '(', join(parts), ')');
  return cat(readable_signature(symbol), parts.empty() ? "" : cat(", that is (", join(parts), ')'));
}

}  // namespace

Result<Grouping> match(const Declaration& declaration, const Definition& definition) {
  Search search{visible_arguments(definition.kernel), parameters_of_own_types(declaration.stub)};
  search.extend({}, declaration.values);
  if (search.found.empty()) return mismatch(declaration, definition);
  if (search.found.size() == 1) return search.found.front();
  return Diagnostic{Status::compile_failed, "no-declaration",
                    cat("cannot tell which one-byte parameters of ",
                        quote(readable_signature(declaration.stub)), " are empty structs"),
                    "give the empty ones a member, or move them apart from the others"};
}

Diagnostic mismatch(const Declaration& declaration, const Definition& definition) {
  const std::string& kernel = definition.kernel.name;
  std::string fix =
      "make the declaration match the kernel, or correct .args in the kernel's metadata";
  if (is_mangled(kernel) != is_mangled(declaration.stub)) {
    fix = is_mangled(kernel) ? "take extern \"C\" off the declaration" : "declare it extern \"C\"";
  }
  return {Status::compile_failed, "signature-mismatch",
          cat(quote(declaration.source), " declares kernel ", quote(name_alone(kernel)),
              " differently from ", quote(definition.source)),
          fix,
          cat("declared: ", signature_text(declaration.stub, declaration.values),
              "\ndefined:  ", signature_text(kernel, visible_arguments(definition.kernel)))};
}

std::optional<Declaration> declaration_from_metadata(const Definition& definition,
                                                     const std::string& source) {
  Declaration declaration{stub_symbol(definition.kernel.name), source};
  for (const ArgumentMetadata& argument : visible_arguments(definition.kernel)) {
    const auto kind = kind_of(argument);
    if (!kind) return std::nullopt;
    const std::string scalar =
        *kind == Kind::floating ? argument.type : cat('i', 8 * argument.size);
    declaration.values.push_back({*kind, argument.size, *kind == Kind::pointer ? "ptr" : scalar});
  }
  return declaration;
}

}  // namespace wavekiln::cc
