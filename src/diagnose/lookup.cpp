#include "diagnose/lookup.h"

#include <algorithm>
#include <unordered_set>

#include "formats/object/names.h"
#include "support/text.h"

namespace wavekiln {
namespace {

Diagnostic not_found(std::string rule, std::string message, std::string fix) {
  return {Status::not_found, std::move(rule), std::move(message), std::move(fix)};
}

std::string suggest(std::string_view name, std::span<const std::string> known,
                    std::string_view noun) {
  for (const std::string& candidate : known) {
    if (is_mangling_of(candidate, name)) {
      return cat("ask for its mangled name ", quote(candidate), ", or declare it extern \"C\"");
    }
  }
  if (const auto guess = nearest(name, known, 2)) return cat("did you mean ", quote(*guess), '?');
  std::vector<std::string> bases;
  std::ranges::transform(known, std::back_inserter(bases), base_name);
  if (const auto guess = nearest(base_name(std::string(name)), bases, 2)) {
    const std::string& symbol = known[std::ranges::find(bases, *guess) - bases.begin()];
    return cat("did you mean ", quote(demangled(symbol)), ", whose symbol is ", quote(symbol), '?');
  }
  if (known.empty()) return cat("it has no ", noun, "s at all; check that this is the right file");

  constexpr std::size_t most_shown = 8;
  constexpr std::size_t enough_characters = 300;
  std::vector<std::string> shown;
  for (const std::string& candidate : known.first(std::min(known.size(), most_shown))) {
    if (join(shown).size() < enough_characters) shown.push_back(quote(candidate));
  }
  if (known.size() > shown.size())
    shown.push_back(cat("and ", known.size() - shown.size(), " more"));
  return cat("use one of its ", noun, "s: ", join(shown));
}

const KernelMetadata* kernel_at(const CodeObject& object, std::uint64_t address) {
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.is_function || !symbol.is_defined || symbol.address != address) continue;
    if (const KernelMetadata* kernel = object.find_kernel(symbol.name)) return kernel;
  }
  return nullptr;
}

Diagnostic explain_function(const CodeObject& object, std::string_view name) {
  const Symbol* symbol = object.find_symbol(name);
  if (const KernelMetadata* kernel = symbol ? kernel_at(object, symbol->address) : nullptr) {
    return not_found("kernel-not-found",
                     cat(quote(name), " is an alias of the kernel ", quote(kernel->name), " in ",
                         object.name, ", and HIP knows a kernel only by its own name"),
                     cat("ask for ", quote(kernel->name), ", or give the kernel itself this name"));
  }
  if (object.find_symbol(cat(name, ".kd")) != nullptr) {
    return not_found("metadata-missing",
                     cat(quote(name), " has a descriptor in ", object.name,
                         ", but HIP finds kernels through the metadata, which does not list it"),
                     "add it to amdhsa.kernels in an .amdgpu_metadata block");
  }
  return not_found("not-a-kernel",
                   cat(quote(name), " is in ", object.name,
                       ", but as an ordinary function, so HIP cannot launch it"),
                   "define it with the amdgpu_kernel calling convention");
}

bool is_variable(const Symbol& symbol) {
  return symbol.is_defined && !symbol.is_function && !symbol.name.ends_with(".kd");
}

}  // namespace

Result<const KernelMetadata*> look_up_kernel(const CodeObject& object, std::string_view name) {
  if (const KernelMetadata* kernel = object.find_kernel(name)) return kernel;
  const Symbol* symbol = object.find_symbol(name);
  if (symbol != nullptr && symbol->is_function) return explain_function(object, name);

  std::vector<std::string> names;
  for (const KernelMetadata& kernel : object.kernels) names.push_back(kernel.name);
  for (const Symbol& other : object.symbols) {
    if (!other.is_function || !is_mangling_of(other.name, name)) continue;
    if (object.find_kernel(other.name) != nullptr) break;
    return explain_function(object, other.name);
  }
  return no_such_kernel(object.name, name, names);
}

Diagnostic no_such_kernel(std::string_view place, std::string_view name,
                          std::span<const std::string> known) {
  return not_found("kernel-not-found", cat(place, " has no kernel named ", quote(name)),
                   suggest(name, known, "kernel"));
}

Result<const Symbol*> look_up_variable(const CodeObject& object, std::string_view name) {
  const Symbol* symbol = object.find_symbol(name);
  if (symbol != nullptr && is_variable(*symbol) &&
      object.segment_holding(symbol->address, symbol->size) != nullptr) {
    if (symbol->is_exported) return symbol;
    return not_found("variable-not-exported",
                     cat("variable ", quote(name), " is in ", object.name,
                         ", but is hidden or local, so the loader cannot see it"),
                     "give it external linkage and protected visibility");
  }
  std::vector<std::string> names;
  for (const Symbol& other : object.symbols) {
    if (other.is_exported && is_variable(other)) names.push_back(other.name);
  }
  return not_found("variable-not-found", cat(object.name, " has no variable named ", quote(name)),
                   suggest(name, names, "variable"));
}

Findings unlisted_kernels(const CodeObject& object) {
  std::unordered_set<std::string_view> seen;
  for (const KernelMetadata& kernel : object.kernels) seen.insert({kernel.name, kernel.symbol});
  Findings findings;
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.is_exported || !symbol.name.ends_with(".kd")) continue;
    const std::string name = symbol.name.substr(0, symbol.name.rfind('.'));
    if (!seen.contains(name) && !seen.contains(symbol.name))
      findings.push_back({explain_function(object, name), name});
  }
  return findings;
}

Result<> check_has_kernel(const CodeObject& object) {
  if (!object.kernels.empty()) return {};
  const auto function = std::ranges::find_if(
      object.symbols, [](const Symbol& symbol) { return symbol.is_function && symbol.is_defined; });
  if (function != object.symbols.end()) return explain_function(object, function->name);
  return not_found("not-a-kernel", cat(object.name, " has no kernel, so HIP can launch nothing"),
                   "in assembly, add an .amdhsa_kernel block and an .amdgpu_metadata entry");
}

}  // namespace wavekiln
