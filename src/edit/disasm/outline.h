// A code object with its addresses taken out. Each section is cut into pieces, one for each
// function, descriptor and variable, and whatever held an address or a distance now names a label.
// So pieces can be dropped, swapped and resized, and the text that is written from them is still
// right.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "edit/disasm/dictionary.h"
#include "formats/object/code_object.h"
#include "formats/object/listing_header.h"

namespace wavekiln::disasm {

// What code is padded with.
inline constexpr std::uint32_t s_nop = 0xbf800000;
inline constexpr std::uint32_t s_code_end = 0xbf9f0000;

// With ELF's values. The defaults are those of a label that no symbol table had.
struct Label {
  std::string name;
  std::uint64_t offset = 0;  // In its piece.
  std::uint64_t size = 0;
  std::uint8_t binding = 0;
  std::uint8_t type = 0;
  std::uint8_t visibility = 0;
  bool is_anchor = false;  // It marks an s_getpc, and nothing may come between the two.

  [[nodiscard]] bool is_local() const { return binding == 0; }
};

struct Reference {
  std::uint64_t offset = 0;  // In its piece: of the field, or of a branch instruction.
  std::uint32_t type = 0;    // R_AMDGPU_*. REL16 is a branch.
  std::string label;
  std::int64_t addend = 0;
  // With a relative type, the label of the s_getpc that the distance counts from. Without one it
  // counts from the field. With an absolute type, a label that is subtracted.
  std::string anchor;
  bool is_negated = false;  // The two labels then change places.

  [[nodiscard]] unsigned field_bytes() const;
  [[nodiscard]] bool is_difference() const;
};

// Offsets in a piece.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Piece {
  ByteView bytes;
  std::uint64_t zeros = 0;  // In a section that has no bytes.
  std::uint64_t alignment = 1;
  ByteView padding;           // After code, if it is not just what aligning the next piece gives.
  std::vector<Label> labels;  // By offset.
  std::vector<Reference> references;  // By offset.
  // Code in which nothing may move, since a jump counts on its distances. In order, and apart. Each
  // has a label at its start.
  std::vector<Range> fixed;
  // Where the hardware enters a kernel whose arguments it has preloaded, or 0.
  std::uint64_t second_entry = 0;
  std::uint64_t header_bytes = 0;  // Data in front of the code.
  bool is_descriptor = false;
  // It may hold a distance that could not be followed, so nothing around it may move.
  bool is_rigid = false;

  [[nodiscard]] std::uint64_t size() const { return bytes.size() + zeros; }
  void fix(Range range);
  // That of the label at its start, if there is one.
  [[nodiscard]] std::string_view name() const;
};

struct Section {
  std::string name;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  std::vector<Piece> pieces;

  [[nodiscard]] bool is_code() const;
};

struct Note {
  std::string section;
  std::string owner;
  std::uint32_t type = 0;
  Bytes contents;

  [[nodiscard]] bool is_metadata() const;
};

struct Outline {
  CodeObjectSummary summary;
  ListingHeader header;
  std::vector<Section> sections;
  std::vector<Label> undefined;
  std::vector<Label> constants;  // Absolute symbols that are exported; the offset is the value.
  std::vector<Note> notes;
  std::vector<std::shared_ptr<const Bytes>> storage;  // What the pieces are views of.

  static Result<Outline> lift(ByteView object, std::string_view name, Dictionaries& dictionaries);

  Dictionary& dictionary_in(Dictionaries& dictionaries) const {
    return dictionaries.of(summary.target, header.is_wave64);
  }
  ByteView keep(Bytes bytes);
};

// Finds pieces by their labels. It holds pointers into the outline.
class PieceIndex {
 public:
  struct Place {
    Section* section = nullptr;
    Piece* piece = nullptr;
  };

  explicit PieceIndex(Outline& outline);

  // With null pointers if there is no such label.
  [[nodiscard]] Place find(std::string_view label) const;
  // That label's piece first, and then all that it leads to.
  [[nodiscard]] std::vector<Place> reached_from(std::string_view label) const;

 private:
  std::unordered_map<std::string, Place> places_;
};

// Leaves only these kernels, their descriptors and the functions that they call.
void keep_only(Outline& outline, std::span<const std::string> kernels);

}  // namespace wavekiln::disasm
