#include "formats/object/names.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

#include <cstdlib>
#include <memory>

namespace wavekiln {
namespace {

using llvm::ItaniumPartialDemangler;
using llvm::itanium_demangle::Node;
using llvm::itanium_demangle::OutputBuffer;

// LLVM's parser recurses as deep as a name is long.
constexpr std::size_t longest_mangled = 16 << 10;
constexpr std::size_t longest_demangled = 1 << 20;

// A name may refer back to its own parts, and so double in length every few bytes.
class BoundedBuffer final : public OutputBuffer {
 public:
  void printLeft(const Node& node) override {
    ++parts_;
    if (!is_full()) OutputBuffer::printLeft(node);
  }
  void printRight(const Node& node) override {
    ++parts_;
    if (!is_full()) OutputBuffer::printRight(node);
  }

  [[nodiscard]] bool is_full() const { return parts_ + getCurrentPosition() > longest_demangled; }

 private:
  std::size_t parts_ = 0;
};

std::string take(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text != nullptr ? text : "";
}

class Name {
 public:
  explicit Name(const std::string& symbol) {
    if (!symbol.starts_with("_Z") || symbol.size() > longest_mangled ||
        demangler_.partialDemangle(symbol.c_str()))
      return;
    BoundedBuffer buffer;
    whole_ = take(demangler_.finishDemangle(static_cast<OutputBuffer*>(&buffer)));
    if (buffer.is_full()) whole_.clear();
  }

  // These are empty if it cannot be demangled, and the parts also if it is no function's.
  [[nodiscard]] const std::string& whole() const { return whole_; }
  [[nodiscard]] std::string qualified() const {
    return part(&ItaniumPartialDemangler::getFunctionName);
  }
  [[nodiscard]] std::string base() const {
    return part(&ItaniumPartialDemangler::getFunctionBaseName);
  }
  [[nodiscard]] std::string parameters() const {
    return part(&ItaniumPartialDemangler::getFunctionParameters);
  }

 private:
  [[nodiscard]] std::string part(char* (ItaniumPartialDemangler::*get)(char*, std::size_t*)
                                     const) const {
    return whole_.empty() ? "" : take((demangler_.*get)(nullptr, nullptr));
  }

  ItaniumPartialDemangler demangler_;
  std::string whole_;
};

}  // namespace

std::string demangled(std::string_view symbol) {
  const std::string mangled(symbol);
  const Name name(mangled);
  return name.whole().empty() ? mangled : name.whole();
}

std::string base_name(const std::string& symbol) {
  const std::string base = Name(symbol).base();
  return base.empty() ? symbol : base;
}

std::string parameter_list(const std::string& symbol) { return Name(symbol).parameters(); }

std::vector<std::string> all_names_of(const std::string& symbol) {
  const std::string whole = demangled(symbol);
  return {symbol, whole, whole.substr(0, whole.find('(')), base_name(symbol)};
}

bool is_mangling_of(const std::string& symbol, std::string_view name) {
  const Name known(symbol);
  const std::string base = known.base();
  return !base.empty() && (name == base || name == known.whole() || name == known.qualified());
}

}  // namespace wavekiln
