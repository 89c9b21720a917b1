#include "object/names.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <memory>

namespace wavekiln {

std::string demangled(std::string_view symbol) { return llvm::demangle(symbol); }

std::string base_name(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(
      demangler.getFunctionBaseName(nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

bool is_mangling_of(const std::string& symbol, std::string_view name) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()) return false;
  const auto matches = [&](char* text) {
    const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
    return text != nullptr && name == text;
  };
  return matches(demangler.getFunctionName(nullptr, nullptr)) ||
         matches(demangler.getFunctionBaseName(nullptr, nullptr)) ||
         matches(demangler.finishDemangle(nullptr, nullptr));
}

}  // namespace wavekiln
