#include "diagnose/source_lines.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/object/line_table.h"
#include "support/text.h"

namespace wavekiln {
namespace {

class Locator {
 public:
  Locator(const CodeObject& object, std::span<const AssemblyLines* const> assemblies)
      : object_(object), dwarf_(object.bytes) {
    for (const AssemblyLines* assembly : assemblies) {
      for (const SymbolLines& symbol : assembly->symbols)
        by_name_.try_emplace(symbol.symbol, assembly, &symbol);
    }
    if (assemblies.empty()) return;
    for (const Symbol& symbol : object.symbols) {
      const auto run = by_name_.find(symbol.name);
      if (run != by_name_.end()) by_address_[symbol.address] = run->second;
      // A function from elsewhere ends the one before it.
      if (symbol.is_function) by_address_.try_emplace(symbol.address);
    }
  }

  [[nodiscard]] SourceLocation of_instruction(std::uint64_t address) const {
    const auto run = std::reverse_iterator(by_address_.upper_bound(address));
    if (run == by_address_.rend() || run->second.symbol == nullptr) return dwarf_.at(address);
    return run->second.at(address - run->first);
  }

  [[nodiscard]] SourceLocation of_descriptor(const std::string& kernel_name) const {
    const KernelMetadata* kernel = object_.find_kernel(kernel_name);
    const auto run = by_name_.find(kernel != nullptr ? kernel->symbol : kernel_name + ".kd");
    if (run != by_name_.end()) return run->second.at(0);
    const Symbol* function = object_.find_symbol(kernel_name);
    return function != nullptr ? of_instruction(function->address) : SourceLocation();
  }

 private:
  struct Run {
    const AssemblyLines* assembly = nullptr;
    const SymbolLines* symbol = nullptr;

    [[nodiscard]] SourceLocation at(std::uint64_t offset) const {
      const auto after = std::ranges::upper_bound(symbol->lines, offset, {}, &AssemblyLine::offset);
      if (after == symbol->lines.begin()) return {};
      return {assembly->files[after[-1].file], after[-1].line};
    }
  };

  const CodeObject& object_;
  LineTable dwarf_;
  std::unordered_map<std::string_view, Run> by_name_;
  std::map<std::uint64_t, Run> by_address_;
};

}  // namespace

void add_source_lines(Findings& findings, const CodeObject& object,
                      std::span<const AssemblyLines* const> assemblies) {
  if (findings.empty() || !object.is_linked) return;
  const Locator locator(object, assemblies);
  for (Finding& finding : findings) {
    Diagnostic& diagnostic = finding.diagnostic;
    if (finding.address) {
      diagnostic.location = locator.of_instruction(*finding.address);
    } else if (!finding.kernel.empty()) {
      diagnostic.location = locator.of_descriptor(finding.kernel);
    }
    diagnostic.location.file = printable(diagnostic.location.file);
    if (!finding.cause_address) continue;
    const SourceLocation cause = locator.of_instruction(*finding.cause_address);
    if (cause.line != 0)
      add_detail(diagnostic, cat("the earlier one is at ", printable(cause.file), ':', cause.line));
  }
}

}  // namespace wavekiln
