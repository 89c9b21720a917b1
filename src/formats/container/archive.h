// A static library is "!<arch>\n" and then its members, each after a 60-byte header of text and
// padded to an even size. The first member may be an index, which gives for each symbol the offset
// of its member's header as a big-endian number: 32 bits if it is named "/", 64 if "/SYM64/".
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/patchwork.h"
#include "wavekiln/result.h"

namespace wavekiln {

struct ArchiveMember {
  std::string name;
  std::uint64_t header_offset = 0;
  ByteView contents;
};

bool is_archive(ByteView bytes);
Result<std::vector<ArchiveMember>> read_archive(ByteView bytes, std::string_view name);

// The new contents are keyed by header offset, and have to define the same symbols as the old.
Result<Patchwork> replace_members(ByteView archive, std::string_view name,
                                  const std::map<std::uint64_t, Patchwork>& contents);

}  // namespace wavekiln
