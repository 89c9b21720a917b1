#include "container/archive.h"

#include <ar.h>
#include <llvm/Support/Endian.h>

#include <ranges>

#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

constexpr std::string_view thin_magic = "!<thin>\n";

std::string_view field(const auto& characters) {
  return trim({std::data(characters), std::size(characters)});
}

// A short name ends in a slash. A long one is "/OFFSET", into the member named "//".
std::string_view full_name(std::string_view name, std::string_view long_names) {
  if (!name.starts_with('/')) return name.substr(0, name.find('/'));
  const auto offset = parse_number<std::size_t>(name.substr(1));
  if (!offset || *offset > long_names.size()) return name;
  return long_names.substr(*offset, long_names.find("/\n", *offset) - *offset);
}

using Growths = std::map<std::uint64_t, std::uint64_t>;

template <class Word>
Bytes moved_index(ByteView index, const Growths& growths) {
  namespace endian = llvm::support::endian;
  Bytes moved = to_bytes(index);
  const auto word = [&](std::size_t at) {
    return endian::read<Word>(&index[at * sizeof(Word)], llvm::endianness::big);
  };
  for (std::size_t at = 1; at < index.size() / sizeof(Word) && at <= word(0); ++at) {
    Word offset = word(at);
    for (const auto& [member, growth] : growths) offset += member < word(at) ? growth : 0;
    endian::write(&moved[at * sizeof(Word)], offset, llvm::endianness::big);
  }
  return moved;
}

}  // namespace

bool is_archive(ByteView bytes) {
  return as_text(bytes).starts_with(ARMAG) || as_text(bytes).starts_with(thin_magic);
}

Result<std::vector<ArchiveMember>> read_archive(ByteView bytes, std::string_view name) {
  if (as_text(bytes).starts_with(thin_magic)) {
    return Diagnostic{Status::invalid_image, "not-a-code-object",
                      cat(name, " is a thin archive, which only names its members"),
                      "give the member itself; `ar t` lists them"};
  }
  std::vector<ArchiveMember> members;
  std::string_view long_names;
  for (std::uint64_t at = SARMAG; at < bytes.size();) {
    const auto header =
        fits(at, sizeof(ar_hdr), bytes.size()) ? load<ar_hdr>(&bytes[at]) : ar_hdr{};
    const auto size = parse_number<std::uint64_t>(field(header.ar_size));
    if (!size || !fits(at + sizeof header, *size, bytes.size())) {
      return damaged_file(cat(name, " is an archive that is damaged or cut short at byte ", at));
    }
    const ByteView contents = bytes.subspan(at + sizeof header, *size);
    if (field(header.ar_name) == "//") long_names = as_text(contents);
    members.push_back({std::string(full_name(field(header.ar_name), long_names)), at, contents});
    at += sizeof header + align_up(*size, 2);
  }
  return members;
}

Result<Patchwork> replace_members(ByteView archive, std::string_view name,
                                  const std::map<std::uint64_t, Patchwork>& contents) {
  const std::vector<ArchiveMember> members = TRY(read_archive(archive, name));
  Patchwork result(archive);
  Growths growths;
  // From the end, so that the offsets still to be used stay true.
  for (const ArchiveMember& member : std::views::reverse(members)) {
    const std::uint64_t start = member.header_offset + sizeof(ar_hdr);
    Patchwork replacement;
    if (const auto found = contents.find(member.header_offset); found != contents.end()) {
      replacement = found->second;
    } else if (member.name == "/") {
      replacement = Patchwork::owning(moved_index<std::uint32_t>(member.contents, growths));
    } else if (member.name == "/SYM64/") {
      replacement = Patchwork::owning(moved_index<std::uint64_t>(member.contents, growths));
    } else {
      continue;
    }
    auto header = load<ar_hdr>(&archive[member.header_offset]);
    padded(cat(replacement.size()), sizeof header.ar_size)
        .copy(header.ar_size, sizeof header.ar_size);
    result.overwrite(member.header_offset, header);
    if (replacement.size() % 2 != 0) replacement.add(Patchwork(as_bytes("\n")));
    const std::uint64_t old_size =
        std::min(align_up(member.contents.size(), 2), archive.size() - start);
    result.replace(start, old_size, replacement);
    growths[member.header_offset] = replacement.size() - old_size;
  }
  return result;
}

}  // namespace wavekiln
