#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavekiln {

namespace detail {
inline void append_piece(std::string& to, std::string_view piece) { to += piece; }
inline void append_piece(std::string& to, char piece) { to += piece; }
void append_piece(std::string& to, std::integral auto piece) { to += std::to_string(piece); }
}  // namespace detail

// Joins strings and integers.
template <class... Pieces>
[[gnu::noinline]] std::string cat(const Pieces&... pieces) {
  std::string text;
  (detail::append_piece(text, pieces), ...);
  return text;
}

std::string hex(std::uint64_t value);
// With control characters escaped, so that a file cannot drive the terminal or start a line.
std::string printable(std::string_view text);
// The same in single quotes.
std::string quote(std::string_view text);
// Without the byte order mark with which some editors start UTF-8.
std::string_view without_bom(std::string_view text);

// Names and paths are bytes, and JSON has to be UTF-8. What is not becomes U+FFFD.
std::string as_utf8(std::string_view text);
// "1 byte", "2 bytes".
std::string count_of(std::uint64_t count, std::string_view noun);
// At least `width` long, and ending in a space.
std::string padded(std::string text, std::size_t width);
std::string join(std::span<const std::string> pieces, std::string_view separator = ", ");

std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string text, std::string_view old_part, std::string_view new_part);
std::string_view trim(std::string_view text);

// The candidate with the fewest edits from `word`, if it is within `max_edits`.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates,
                                   unsigned max_edits);

// The whole text as a number. An integer may be given a base.
template <class T>
std::optional<T> parse_number(std::string_view text, auto... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace wavekiln
