#include "formats/object/listing_header.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "support/text.h"

namespace wavekiln {
namespace {

using llvm::StringRef;

constexpr std::string_view prefix = "; wavekiln ";

StringRef take_word(StringRef& line) {
  StringRef word;
  std::tie(word, line) = line.split(' ');
  return word;
}

template <class T>
bool take_number(StringRef& line, T& value) {
  return !take_word(line).getAsInteger(/*Radix=*/0, value);
}

bool read_line(StringRef line, ListingHeader& header) {
  const StringRef key = take_word(line);
  if (key == "origin") {
    ListingHeader::Origin& origin = header.origin.emplace(take_word(line).str());
    const bool has_bundle = take_number(line, origin.bundle);
    origin.file = line;
    return has_bundle;
  }
  if (key == "section") {
    auto& placement = header.placements.emplace_back(take_word(line).str());
    return take_number(line, placement.address) && take_number(line, placement.size);
  }
  if (key == "identity") {
    ListingHeader::Identity& identity = header.identity.emplace(0, 0);
    return take_number(line, identity.version) && take_number(line, identity.elf_flags);
  }
  if (key == "partial") return header.is_partial = true;
  if (key == "wave64") return header.is_wave64 = true;
  return false;
}

std::size_t find_first_line(std::string_view text, std::size_t from) {
  for (auto at = text.find(ListingHeader::first_line, from); at != std::string_view::npos;
       at = text.find(ListingHeader::first_line, at + 1)) {
    if (at == 0 || text[at - 1] == '\n') return at;
  }
  return std::string_view::npos;
}

}  // namespace

Result<std::optional<ListingHeader>> ListingHeader::read(std::string_view text,
                                                         const std::string& name) {
  const std::size_t start = find_first_line(text, 0);
  if (start == std::string_view::npos) return std::optional<ListingHeader>();
  const auto refuse = [&](StringRef line, std::string message, std::string fix) {
    const unsigned number = std::count(text.begin(), line.begin(), '\n') + 1;
    return Diagnostic{.status = Status::unreadable_input,
                      .rule = "bad-listing",
                      .message = std::move(message),
                      .fix = std::move(fix),
                      .location = {name, number}};
  };

  auto [line, rest] = StringRef(text.substr(start)).split('\n');
  const int format = parse_number<int>(trim(line.substr(first_line.size()))).value_or(0);
  if (format < 1 || format > handwritten_format)
    return refuse(line, "this listing is of a later format", "use the wavekiln that wrote it");
  ListingHeader header{.format = format};
  // The header ends at the first line that is not a comment.
  while (rest.ltrim().starts_with(';')) {
    std::tie(line, rest) = rest.ltrim().split('\n');
    if (line.consume_front(prefix) && !read_line(line.rtrim(), header))
      return refuse(line, "this line of the listing's header is damaged", "restore it");
  }
  return std::optional(header);
}

std::string ListingHeader::to_string() const {
  std::string text = cat(first_line, format, '\n');
  const auto add = [&](const auto&... words) { text += cat(prefix, words..., '\n'); };
  if (origin)
    add("origin ", origin->fingerprint, ' ', origin->bundle, ' ', printable(origin->file));
  if (is_partial) add("partial");
  if (is_wave64) add("wave64");
  if (identity) add("identity ", identity->version, ' ', hex(identity->elf_flags));
  for (const auto& [section, address, size] : placements)
    add("section ", section, ' ', hex(address), ' ', hex(size));
  return text;
}

std::string fingerprint_of(ByteView object) {
  const auto hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(as_text(object)));
  return llvm::utohexstr(hash.high64, /*LowerCase=*/true, /*Width=*/16) +
         llvm::utohexstr(hash.low64, /*LowerCase=*/true, /*Width=*/16);
}

std::vector<std::string_view> split_listings(std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t at = find_first_line(text, 0); at != std::string_view::npos;) {
    const std::size_t next = find_first_line(text, at + 1);
    if (next == std::string_view::npos) break;
    parts.push_back(text.substr(0, next));
    text.remove_prefix(next);
    at = 0;
  }
  parts.push_back(text);
  return parts;
}

}  // namespace wavekiln
