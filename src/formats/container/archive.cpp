#include "formats/container/archive.h"

#include <ar.h>
#include <llvm/Object/Archive.h>
#include <llvm/Support/Endian.h>

#include <ranges>

#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using llvm::object::Archive;
using llvm::object::ArchiveMagic;
using llvm::object::ThinArchiveMagic;

llvm::Error add_member(const Archive::Child& child, std::vector<ArchiveMember>& members) {
  llvm::StringRef name;
  llvm::StringRef contents;
  if (llvm::Error error = child.getName().moveInto(name)) return error;
  if (llvm::Error error = child.getBuffer().moveInto(contents)) return error;
  // LLVM finds that a member is cut short only when it looks for the next.
  if (llvm::Error error = child.getNext().takeError()) return error;
  members.push_back({name.str(), child.getChildOffset(), as_bytes(std::string_view(contents))});
  return llvm::Error::success();
}

llvm::Error add_members(ByteView bytes, std::vector<ArchiveMember>& members) {
  auto archive = Archive::create({as_text(bytes), ""});
  if (!archive) return archive.takeError();
  llvm::Error ended = llvm::Error::success();
  for (const Archive::Child& child : (*archive)->children(ended, /*SkipInternal=*/false)) {
    if (llvm::Error error = add_member(child, members)) return error;
  }
  return ended;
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
  return as_text(bytes).starts_with(ArchiveMagic) || as_text(bytes).starts_with(ThinArchiveMagic);
}

Result<std::vector<ArchiveMember>> read_archive(ByteView bytes, std::string_view name) {
  if (as_text(bytes).starts_with(ThinArchiveMagic)) {
    return Diagnostic{Status::invalid_image, "not-a-code-object",
                      cat(name, " is a thin archive, which only names its members"),
                      "give the member itself; `ar t` lists them"};
  }
  std::vector<ArchiveMember> members;
  if (llvm::Error error = add_members(bytes, members)) {
    return damaged_file(cat(
        name, " is an archive that is damaged or cut short: ", llvm::toString(std::move(error))));
  }
  return members;
}

// LLVM's writer would copy every member into memory, and make their headers and the index anew.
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
