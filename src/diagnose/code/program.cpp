#include "diagnose/code/program.h"

#include "diagnose/descriptor_rules.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

ByteView contents_of(const Segment& segment, const CodeObject& object) {
  if (!fits(segment.file_offset, segment.file_size, object.bytes.size())) return {};
  return ByteView(object.bytes).subspan(segment.file_offset, segment.file_size);
}

}  // namespace

Program::Program(const CodeObject& object) : object_(object) {
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.is_defined) continue;
    symbols_.emplace(symbol.name, &symbol);
    if (symbol.is_function) functions_.emplace(symbol.address, &symbol);
    // A function without a size may be a mere label that code runs into.
    if (symbol.is_function && symbol.size != 0) extents_.push_back({symbol.address, symbol.size});
  }
  for (const KernelMetadata& kernel : object.kernels) {
    const Symbol* symbol = symbol_named(kernel.symbol);
    if (const auto descriptor = descriptor_at(object, symbol))
      extents_.push_back({symbol->address + descriptor->entry_offset});
  }
}

bool Program::can_follow(const CodeObject& object) {
  const Processor* processor = object.target.processor;
  return processor != nullptr && processor->has_disassembler();
}

const Symbol* Program::symbol_named(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found != symbols_.end() ? found->second : nullptr;
}

std::optional<Program::Kernel> Program::kernel(const KernelMetadata& metadata) {
  const Symbol* symbol = symbol_named(metadata.symbol);
  const auto descriptor = descriptor_at(object_, symbol);
  if (!descriptor) return std::nullopt;
  const std::uint64_t entry = symbol->address + descriptor->entry_offset;
  const Segment* segment = object_.segment_holding(entry, 4);
  if (segment == nullptr || !segment->is_executable || (entry - segment->address) % 4 != 0)
    return std::nullopt;

  const Processor& processor = *object_.target.processor;
  const bool is_wave32 = descriptor->is_wave32(processor);
  Text& text = texts_
                   .try_emplace({segment, is_wave32}, contents_of(*segment, object_),
                                segment->address, extents_, processor, is_wave32)
                   .first->second;
  Kernel kernel{*descriptor, is_wave32, text};
  if (const auto place = text.place_of(entry)) kernel.entries.push_back(*place);
  // Firmware that preloads arguments skips the code that would load them.
  if (const auto place = text.place_of(entry + processor.preload_prologue_bytes());
      place && descriptor->preloaded_count() != 0 && processor.preload_prologue_bytes() != 0) {
    kernel.entries.push_back(*place);
  }
  return kernel;
}

std::vector<Place> Program::functions_in(const Text& text) const {
  std::vector<Place> places;
  for (const auto& [address, function] : functions_) {
    const auto place = text.place_of(address);
    if (place && !symbols_.contains(function->name + ".kd")) places.push_back(*place);
  }
  return places;
}

std::string Program::describe(Text& text, Place place) const {
  const std::uint64_t address = text.address_of(place);
  const auto after = functions_.upper_bound(address);
  const Symbol* function = after != functions_.begin() ? std::prev(after)->second : nullptr;
  const bool is_inside =
      function != nullptr && (function->size == 0 || address - function->address < function->size);
  return cat(
      is_inside ? cat(quote(function->name), '+', hex(address - function->address)) : hex(address),
      ": ", text.print(place));
}

}  // namespace wavekiln::code
