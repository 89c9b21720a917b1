// A host object, library or executable keeps its bundles in the section .hip_fatbin. For each one,
// .hipFatBinSegment has a 24-byte record with a pointer to it, which start-up code hands to HIP.
//
// What makes that pointer depends on the link: a relocation with an addend in an object, and in
// most position-independent files; the bytes in place with RELR, and in a fixed executable.
#pragma once

#include <llvm/BinaryFormat/ELF.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/container/kpack_reference.h"
#include "support/patchwork.h"
#include "wavekiln/result.h"

namespace wavekiln {

inline constexpr std::string_view fatbin_section = ".hip_fatbin";
inline constexpr std::string_view record_magic = "FPIH";

struct HostBundle {
  ByteView bytes;
  std::size_t section = 0;
  std::uint64_t offset = 0;  // In the file.
  std::uint64_t room = 0;    // Up to whatever comes next.
  // Where the file holds its address, or an addend that leads to it.
  std::vector<std::uint64_t> pointers;
  // If the code is in kpack archives, this takes no room, and `offset` is that of their names.
  std::optional<KpackReference> kpack{};
  std::uint64_t record = 0;  // Where the file then holds its record.
};

struct HostRelocation {
  std::uint64_t offset = 0;
  std::int64_t addend = 0;
  std::uint64_t addend_offset = 0;  // Where the file holds that.
  std::string_view symbol_name;
  std::uint64_t symbol_value = 0;
  std::size_t symbol_section = 0;
};

// The tables are copies of those that LLVM has read, so that they can be edited and written back.
struct HostFile {
  std::string name;  // For diagnostics.
  ByteView bytes;
  llvm::ELF::Elf64_Ehdr header{};
  std::vector<llvm::ELF::Elf64_Shdr> sections;
  std::vector<llvm::ELF::Elf64_Phdr> segments;
  std::vector<HostBundle> bundles;  // In the order of their records, which moving them keeps.

  static Result<HostFile> read(ByteView bytes, std::string_view name);

  [[nodiscard]] ByteView contents_of(const llvm::ELF::Elf64_Shdr& section) const;
  [[nodiscard]] std::size_t names_section() const;
  [[nodiscard]] std::string_view name_of(const llvm::ELF::Elf64_Shdr& section) const;
  // Of a section of type SHT_RELA. A damaged row is passed over.
  void for_each_relocation(const llvm::ELF::Elf64_Shdr& table,
                           const std::function<void(const HostRelocation&)>& visit) const;

  [[nodiscard]] bool needs_library(std::string_view soname) const;
  // Whether it has device code that is still waiting to be linked.
  [[nodiscard]] bool has_relocatable_device_code() const;
};

// With a bundle for each of the file's: the new one, or none to keep the old.
Result<Patchwork> replace_bundles(const HostFile& file,
                                  std::span<const std::optional<Patchwork>> bundles);

}  // namespace wavekiln
