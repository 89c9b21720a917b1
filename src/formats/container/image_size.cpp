#include "formats/container/image_size.h"

#include <llvm/BinaryFormat/ELF.h>
#include <zstd.h>

#include <algorithm>

#include "formats/container/bundle.h"
#include "formats/container/compression.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;

// LLVM's reader needs the size, which is what this is to find.
std::uint64_t elf_size(ByteView prefix) {
  const auto header = load<Elf64_Ehdr>(prefix.data());
  const std::uint64_t table_bytes = header.e_shnum * sizeof(Elf64_Shdr);
  std::uint64_t end = header.e_shoff + table_bytes;
  if (!fits(header.e_shoff, table_bytes, prefix.size())) return end;
  for (unsigned index = 0; index < header.e_shnum; ++index) {
    const auto section = load<Elf64_Shdr>(&prefix[header.e_shoff + index * sizeof(Elf64_Shdr)]);
    if (section.sh_type != SHT_NOBITS) end = std::max(end, section.sh_offset + section.sh_size);
  }
  return end;
}

std::uint64_t bundle_size(ByteView prefix) {
  const auto rows = read_bundle_table(prefix, "");
  if (!rows) return std::min(prefix.size() + 64, max_bundle_table_bytes);
  std::uint64_t end = 0;
  for (const BundleRow& row : rows.value()) end = std::max(end, row.offset + row.size);
  return end;
}

std::uint64_t compressed_size(ByteView prefix) {
  const auto header = read_compressed_header(prefix, "");
  if (!header) return prefix.size();
  // Version 1 does not record its size, so this is an upper bound.
  return header->total_bytes.value_or(header->header_bytes +
                                      ZSTD_compressBound(header->expanded_bytes));
}

// How many bytes an image has, as far as its first bytes tell.
std::uint64_t image_size_so_far(ByteView prefix) {
  if (prefix.size() < sizeof(Elf64_Ehdr)) return sizeof(Elf64_Ehdr);
  if (is_elf(prefix)) return elf_size(prefix);
  if (is_bundle(prefix)) return bundle_size(prefix);
  if (is_compressed_bundle(prefix)) return compressed_size(prefix);
  return prefix.size();
}

}  // namespace

ByteView first_image_in(ByteView readable) {
  ByteView known = readable.first(0);
  while (true) {
    const std::size_t size = std::min<std::uint64_t>(image_size_so_far(known), readable.size());
    if (size <= known.size()) return known;
    known = readable.first(size);
  }
}

}  // namespace wavekiln
