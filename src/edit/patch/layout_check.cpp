#include "edit/patch/layout_check.h"

#include <algorithm>
#include <unordered_set>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace disasm;

std::vector<const Piece*> code_of(const Outline& outline) {
  std::vector<const Piece*> pieces;
  for (const Section& section : outline.sections) {
    if (!section.is_code()) continue;
    for (const Piece& piece : section.pieces) pieces.push_back(&piece);
  }
  return pieces;
}

const Piece* first_rigid(std::span<const Piece* const> pieces) {
  const auto found = std::ranges::find_if(pieces, &Piece::is_rigid);
  return found != pieces.end() ? *found : nullptr;
}

std::map<std::size_t, std::string_view> instructions_in(Dictionary& dictionary, ByteView code) {
  std::map<std::size_t, std::string_view> instructions;
  for_each_instruction(dictionary, code, [&](std::size_t at, const Entry& entry) {
    instructions[at] = as_text(code.subspan(at, entry.size));
  });
  return instructions;
}

// An instruction may be replaced where it stands. It has moved if it turns up in another's place.
bool has_moved(Dictionary& dictionary, ByteView before, ByteView after) {
  if (before.size() != after.size()) return true;
  if (as_text(before) == as_text(after)) return false;
  const auto old = instructions_in(dictionary, before);
  auto arrivals = instructions_in(dictionary, after);
  std::unordered_set<std::string_view> departures;
  for (const auto& [at, bytes] : old) {
    const auto now = arrivals.find(at);
    if (now == arrivals.end()) return true;
    if (now->second == bytes) {
      arrivals.erase(now);
    } else {
      departures.insert(bytes);
    }
  }
  return std::ranges::any_of(arrivals,
                             [&](const auto& it) { return departures.contains(it.second); });
}

bool any_has_moved(Dictionary& dictionary, std::span<const Piece* const> old,
                   std::span<const Piece* const> edited) {
  return !std::ranges::equal(old, edited, [&](const Piece* before, const Piece* after) {
    return !has_moved(dictionary, before->bytes, after->bytes);
  });
}

// An edit may also do away with the jumps that made the code fixed.
bool fixed_code_has_moved(Dictionary& dictionary, const Piece& before, const Piece* after) {
  if (after == nullptr || after->fixed.empty()) return false;
  return !std::ranges::equal(before.fixed, after->fixed, [&](const Range& was, const Range& is) {
    return !has_moved(dictionary, before.bytes.subspan(was.begin, was.end - was.begin),
                      after->bytes.subspan(is.begin, is.end - is.begin));
  });
}

Diagnostic refuse(std::string message, std::string fix) {
  return {Status::compile_failed, "fixed-layout", std::move(message), std::move(fix)};
}

}  // namespace

Result<> check_layout(const LayoutChange& change, Dictionaries& dictionaries) {
  const Outline old = TRY(Outline::lift(change.old.bytes, change.old.name, dictionaries));
  const std::vector<const Piece*> pieces = code_of(old);
  const bool lacks_labels = change.listing_format < old.header.format;
  const auto is_free = [](const Piece* piece) { return piece->fixed.empty(); };
  if (!lacks_labels && std::ranges::all_of(pieces, is_free)) return {};

  Outline edited = TRY(Outline::lift(change.edited.bytes, change.edited.name, dictionaries));
  Dictionary& dictionary = old.dictionary_in(dictionaries);
  const Piece* rigid = first_rigid(pieces);
  if ((rigid != nullptr || lacks_labels) &&
      (!change.keeps_addresses || any_has_moved(dictionary, pieces, code_of(edited)))) {
    if (rigid == nullptr) {
      return refuse(cat("the edit moves code, but a listing of format ", change.listing_format,
                        " has no labels for the hand-written jumps in ", change.old.name),
                    "list the code again with `wavekiln disasm`, and make the edit there");
    }
    return refuse(cat("the edit moves code or data, but ", quote(rigid->name()), " in ",
                      change.old.name, " may hold a distance that cannot be followed"),
                  "replace instructions where they stand; or write its distances with labels, "
                  "and delete the listing's origin line");
  }
  const PieceIndex index(edited);
  for (const Piece* piece : pieces) {
    if (is_free(piece) ||
        !fixed_code_has_moved(dictionary, *piece, index.find(piece->name()).piece))
      continue;
    return refuse(cat("the edit moves instructions in a part of ", quote(piece->name()),
                      " whose distances a jump counts on"),
                  "in the marked code, replace instructions only where they stand");
  }
  return {};
}

Result<> check_separable(const Outline& outline) {
  const Piece* rigid = first_rigid(code_of(outline));
  std::size_t pieces = 0;
  for (const Section& section : outline.sections) {
    pieces +=
        std::ranges::count_if(section.pieces, [](const Piece& it) { return !it.is_descriptor; });
  }
  if (rigid == nullptr || pieces == 1) return {};
  return refuse(cat(quote(rigid->name()), " in ", outline.summary.name,
                    " may hold a distance that cannot be followed, so it cannot join other code"),
                "give a file with all the kernels of the code object");
}

}  // namespace wavekiln
