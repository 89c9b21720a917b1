// A host object, library or executable keeps its bundles in the section .hip_fatbin. For each one,
// .hipFatBinSegment has a 24-byte record with a pointer to it, which start-up code hands to HIP.
//
// What makes that pointer depends on the link: a relocation with an addend in an object, and in
// most position-independent files; the bytes in place with RELR, and in a fixed executable.
#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <vector>

#include "support/patchwork.h"
#include "wavekiln/result.h"

namespace wavekiln {

inline constexpr std::string_view fatbin_section = ".hip_fatbin";

struct HostBundle {
  ByteView bytes;
  std::size_t section = 0;
  std::uint64_t offset = 0;  // In the file.
  std::uint64_t room = 0;    // Up to whatever comes next.
  // Where the file holds its address, or an addend that leads to it.
  std::vector<std::uint64_t> pointers;
};

struct HostFile {
  std::string name;  // For diagnostics.
  ByteView bytes;
  Elf64_Ehdr header{};
  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Phdr> segments;
  std::vector<HostBundle> bundles;  // In the order of their records, which moving them keeps.

  static Result<HostFile> read(ByteView bytes, std::string_view name);

  [[nodiscard]] ByteView contents_of(const Elf64_Shdr& section) const;
  [[nodiscard]] std::size_t names_section() const;
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& section) const;
  [[nodiscard]] bool needs_library(std::string_view soname) const;
  // Whether it has device code that is still waiting to be linked.
  [[nodiscard]] bool has_relocatable_device_code() const;
};

// With a bundle for each of the file's: the new one, or none to keep the old.
Result<Patchwork> replace_bundles(const HostFile& file,
                                  std::span<const std::optional<Patchwork>> bundles);

}  // namespace wavekiln
