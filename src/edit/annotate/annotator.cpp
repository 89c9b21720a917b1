#include "edit/annotate/annotator.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

#include "diagnose/code/liveness.h"
#include "support/text.h"

namespace wavekiln {
namespace {

using code::Place;
using Pressure = std::map<Place, RegisterCounts>;

unsigned vector_registers(const Pressure::value_type& at) {
  return at.second.vgprs + at.second.agprs;
}
unsigned scalar_registers(const Pressure::value_type& at) { return at.second.sgprs; }

std::string text_of(const RegisterCounts& live) {
  return cat("live ", live.vgprs, "v ", live.agprs != 0 ? cat(live.agprs, "a ") : "", live.sgprs,
             's');
}

}  // namespace

Annotator::Annotator(CodeObject object, const disasm::Outline& outline)
    : object_(std::move(object)),
      lines_(object_.bytes),
      is_wave32_(object_.target.processor->has_wave32 && !outline.header.is_wave64) {
  for (const Symbol& symbol : object_.symbols) addresses_.emplace(symbol.name, symbol.address);
}

disasm::Comments Annotator::operator()(const disasm::Piece& piece) const {
  const auto place_at = [](std::uint64_t offset) { return static_cast<Place>(offset / 4); };
  if (piece.header_bytes + 4 > piece.bytes.size()) return {};
  // Reports count from the last function's label.
  std::vector<Place> functions{0};
  for (const disasm::Label& label : piece.labels) {
    if (label.type == llvm::ELF::STT_FUNC && label.offset + 4 <= piece.bytes.size())
      functions.push_back(place_at(label.offset));
  }
  std::vector<Place> entries{place_at(piece.header_bytes)};
  if (piece.second_entry != 0 && piece.second_entry + 4 <= piece.bytes.size())
    entries.push_back(place_at(piece.second_entry));
  std::ranges::copy_if(functions, std::back_inserter(entries),
                       [&](Place place) { return place > entries.front(); });

  const code::Text::Extent start{piece.header_bytes};
  code::Text text(piece.bytes, 0, {&start, 1}, *object_.target.processor, is_wave32_);
  code::Faults unused;
  const Pressure pressure = live_registers(follow(text, entries, unused));
  if (pressure.empty()) return {};
  const auto offset_of = [&](Place place) {
    return cat('+', hex(4ULL * (place - std::ranges::upper_bound(functions, place)[-1])));
  };
  const auto vector_peak = std::ranges::max_element(pressure, {}, vector_registers);
  const auto scalar_peak = std::ranges::max_element(pressure, {}, scalar_registers);
  disasm::Comments comments{
      cat("Pressure peaks at ", count_of(vector_registers(*vector_peak), "vector register"), " (",
          offset_of(vector_peak->first), ") and ", count_of(scalar_registers(*scalar_peak), "SGPR"),
          " (", offset_of(scalar_peak->first), ").")};

  const auto address = addresses_.find(piece.name());
  const Place end = text.decode_around(entries.front());
  for (Place place = entries.front(); place < end; place += text[place].words) {
    std::string& comment = comments.after[4ULL * place] = offset_of(place);
    if (const auto live = pressure.find(place); live != pressure.end())
      comment =
          cat(padded(comment, 9), text_of(live->second), live == vector_peak ? " (peak)" : "");
    const SourceLocation source =
        address != addresses_.end() ? lines_.at(address->second + 4ULL * place) : SourceLocation();
    if (source.line != 0)
      comment = cat(padded(comment, 30), printable(source.file), ':', source.line);
  }
  return comments;
}

}  // namespace wavekiln
