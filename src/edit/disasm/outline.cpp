#include "edit/disasm/outline.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <unordered_set>

#include "formats/object/metadata_edit.h"

namespace wavekiln::disasm {

using namespace llvm::ELF;

unsigned Reference::field_bytes() const {
  return type == R_AMDGPU_ABS64 || type == R_AMDGPU_REL64 ? 8 : 4;
}

bool Reference::is_difference() const {
  return !anchor.empty() && (type == R_AMDGPU_ABS32 || type == R_AMDGPU_ABS64);
}

void Piece::fix(Range range) {
  if (range.begin == range.end) return;
  std::erase_if(fixed, [&](const Range& other) {
    if (other.end < range.begin || range.end < other.begin) return false;
    range = {std::min(range.begin, other.begin), std::max(range.end, other.end)};
    return true;
  });
  fixed.insert(std::ranges::upper_bound(fixed, range.begin, {}, &Range::begin), range);
}

std::string_view Piece::name() const {
  return !labels.empty() && labels.front().offset == 0 ? std::string_view(labels.front().name) : "";
}

bool Section::is_code() const { return (flags & SHF_EXECINSTR) != 0 && type == SHT_PROGBITS; }

bool Note::is_metadata() const { return type == NT_AMDGPU_METADATA && owner == "AMDGPU"; }

ByteView Outline::keep(Bytes bytes) {
  return *storage.emplace_back(std::make_shared<const Bytes>(std::move(bytes)));
}

PieceIndex::PieceIndex(Outline& outline) {
  for (Section& section : outline.sections) {
    for (Piece& piece : section.pieces) {
      for (const Label& label : piece.labels) places_[label.name] = {&section, &piece};
    }
  }
}

PieceIndex::Place PieceIndex::find(std::string_view label) const {
  const auto found = places_.find(std::string(label));
  return found != places_.end() ? found->second : Place{};
}

std::vector<PieceIndex::Place> PieceIndex::reached_from(std::string_view label) const {
  std::vector<Place> reached;
  std::unordered_set<const Piece*> seen{nullptr};
  const auto visit = [&](std::string_view name) {
    const Place place = find(name);
    if (seen.insert(place.piece).second) reached.push_back(place);
  };
  visit(label);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows on the way.
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Reference& reference : reached[next].piece->references) visit(reference.label);
  }
  return reached;
}

void keep_only(Outline& outline, std::span<const std::string> kernels) {
  std::unordered_set<const Piece*> kept;
  const PieceIndex index(outline);
  std::erase_if(outline.summary.kernels, [&](const KernelMetadata& kernel) {
    return std::ranges::count(kernels, kernel.name) == 0;
  });
  for (const KernelMetadata& kernel : outline.summary.kernels) {
    for (const auto& [section, piece] : index.reached_from(kernel.symbol)) {
      if (section->is_code() || piece->is_descriptor) kept.insert(piece);
    }
  }
  for (Section& section : outline.sections) {
    std::vector<Piece> pieces;
    for (Piece& piece : section.pieces) {
      if (kept.contains(&piece)) pieces.emplace_back(std::move(piece)).padding = {};
    }
    section.pieces = std::move(pieces);
  }
  std::erase_if(outline.sections, [](const Section& section) { return section.pieces.empty(); });
  std::vector<Note> notes;
  for (Note& note : outline.notes) {
    if (note.is_metadata() && keep_kernels(note.contents, kernels) != 0)
      notes.push_back(std::move(note));
  }
  outline.notes = std::move(notes);
  outline.undefined.clear();
  outline.constants.clear();
  outline.header.placements.clear();
  outline.header.is_partial = true;
}

}  // namespace wavekiln::disasm
