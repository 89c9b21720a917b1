#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

namespace wavekiln {

std::string hex(std::uint64_t value) { return "0x" + llvm::utohexstr(value, /*LowerCase=*/true); }

std::string printable(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
  if (std::ranges::count_if(text, is_control) == 0) return std::string(text);
  std::string shown;
  for (const char c : text) {
    if (is_control(c)) {
      shown += "\\x" + llvm::utohexstr(c, /*LowerCase=*/true, /*Width=*/2);
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string quote(std::string_view text) { return cat('\'', printable(text), '\''); }

std::string as_utf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return cat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(width, text.size() + 1), ' ');
  return text;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return llvm::join(pieces, separator);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(text).split(pieces, separator);
  return {pieces.begin(), pieces.end()};
}

std::string replace_all(std::string text, std::string_view old_part, std::string_view new_part) {
  for (auto at = text.find(old_part); at != std::string::npos;
       at = text.find(old_part, at + new_part.size())) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

std::string_view trim(std::string_view text) { return llvm::StringRef(text).trim(); }

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates,
                                   unsigned max_edits) {
  // A swap of two letters is one slip, not two, and a likelier one than a wrong letter.
  const auto distance = [&](const std::string& candidate) {
    // Generated names are long and differ late, and the search is quadratic in what it is given.
    const auto same = std::ranges::mismatch(word, candidate).in1 - word.begin();
    const unsigned edits = llvm::StringRef(word).substr(same).edit_distance_insensitive(
        llvm::StringRef(candidate).substr(same), /*AllowReplacements=*/true, max_edits + 1);
    const bool is_swap = edits == 2 && std::ranges::is_permutation(word, candidate);
    return std::pair(is_swap ? 1 : edits, !is_swap);
  };
  const auto best = std::ranges::min_element(candidates, {}, distance);
  if (best == candidates.end() || distance(*best).first > max_edits) return std::nullopt;
  return *best;
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(bom) ? bom.size() : 0);
}

}  // namespace wavekiln
