// NVIDIA does not document this format. The fields here are those seen in the files of CUDA 13.
#include <lz4.h>
#include <zstd.h>

#include <array>

#include "formats/container/compression.h"
#include "formats/nvidia/image.h"
#include "support/file.h"
#include "support/try.h"

namespace wavekiln::nvidia {
namespace {

struct FileHeader {
  static constexpr std::uint32_t expected_magic = 0xba55ed50;

  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entry_bytes;
};

struct EntryHeader {
  static constexpr std::uint16_t ptx = 1, cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::array<std::uint32_t, 5> unused0;
  std::uint64_t flags;
  std::uint64_t unused1;
  std::uint64_t expanded_bytes;
};

Result<> unpack(const EntryHeader& entry, ByteView stored, Code& code, std::string_view name) {
  if ((entry.flags & (EntryHeader::lz4 | EntryHeader::zstd)) == 0) {
    code.bytes = to_bytes(stored);
    return {};
  }
  if (entry.compressed_bytes > stored.size() || entry.expanded_bytes >= max_input_bytes / 2)
    return damaged(name, "an entry is cut short, or would expand past 2 GiB");
  const bool is_lz4 = (entry.flags & EntryHeader::lz4) != 0;
  if (entry.expanded_bytes > (is_lz4 ? most_in_lz4(stored) : most_in_zstd(stored)))
    return damaged(name, "an entry cannot be expanded");
  code.compression = is_lz4 ? "lz4" : "zstd";
  code.bytes.resize(entry.expanded_bytes);
  auto* into = reinterpret_cast<char*>(code.bytes.data());
  const auto* from = reinterpret_cast<const char*>(stored.data());
  const std::size_t size =
      is_lz4 ? LZ4_decompress_safe(from, into, entry.compressed_bytes, code.bytes.size())
             : ZSTD_decompress(into, code.bytes.size(), from, entry.compressed_bytes);
  return size == code.bytes.size() ? Result<>() : damaged(name, "an entry cannot be expanded");
}

Result<> read_entries(ByteView rest, std::size_t bundle, std::vector<Code>& found,
                      std::string_view name) {
  while (!rest.empty()) {
    const auto entry =
        rest.size() >= sizeof(EntryHeader) ? load<EntryHeader>(rest.data()) : EntryHeader{};
    if (entry.header_bytes < sizeof entry ||
        !fits(entry.header_bytes, entry.padded_bytes, rest.size()))
      return damaged(name, "an entry is cut short");
    const ByteView stored = rest.subspan(entry.header_bytes, entry.padded_bytes);
    rest = rest.subspan(entry.header_bytes + entry.padded_bytes);
    if (entry.kind != EntryHeader::ptx && entry.kind != EntryHeader::cubin) continue;

    Code& code =
        found.emplace_back(Code{.is_ptx = entry.kind == EntryHeader::ptx, .bundle = bundle});
    TRY(unpack(entry, stored, code, name));
    if (code.is_ptx) code.bytes.resize(std::min(as_text(code.bytes).find('\0'), code.bytes.size()));
    code.target = TRY(code.is_ptx ? target_of_ptx(as_text(code.bytes), name)
                                  : target_of_cubin(code.bytes, name));
  }
  return {};
}

}  // namespace

bool is_fatbin(ByteView bytes) {
  return bytes.size() >= sizeof(FileHeader) &&
         load<FileHeader>(bytes.data()).magic == FileHeader::expected_magic;
}

Result<std::vector<Code>> read_fatbins(ByteView bytes, std::string_view name) {
  std::vector<Code> found;
  for (std::size_t bundle = 0; !bytes.empty(); ++bundle) {
    const auto header = is_fatbin(bytes) ? load<FileHeader>(bytes.data()) : FileHeader{};
    if (header.header_bytes < sizeof header ||
        !fits(header.header_bytes, header.entry_bytes, bytes.size()))
      return damaged(name, "a fatbin is cut short");
    TRY(read_entries(bytes.subspan(header.header_bytes, header.entry_bytes), bundle, found, name));
    const std::size_t next =
        as_text(bytes).find_first_not_of('\0', header.header_bytes + header.entry_bytes);
    bytes = bytes.subspan(std::min(next, bytes.size()));
  }
  return found;
}

}  // namespace wavekiln::nvidia
