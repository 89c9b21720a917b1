// An AMD code object is a 64-bit ELF shared object for the machine EM_AMDGPU. Its header gives the
// format version (the ABI version plus 2) and the target (e_flags), a note lists the kernels, and
// each kernel has a function symbol and a descriptor symbol.
//
// Parsing checks only that the file is well formed. Whether a device would accept it is decided in
// diagnose/loader_rules.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/object/metadata.h"
#include "formats/target/target_id.h"
#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

struct Symbol {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool is_function = false;
  bool is_defined = false;
  bool is_weak = false;
  bool is_exported = false;  // Defined in the dynamic symbol table, where the loader looks.
};

struct Segment {
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // In memory. What the file does not hold is zero.
  std::uint64_t file_offset = 0;
  std::uint64_t file_size = 0;
  bool is_writable = false;
  bool is_executable = false;
};

// One that is left for the loader to apply.
struct Relocation {
  std::uint64_t address = 0;
  std::uint32_t type = 0;
  std::int64_t addend = 0;
  Symbol symbol;  // Unnamed if the relocation has none.
};

// What the header and the notes say.
struct CodeObjectSummary {
  std::string name;  // For diagnostics.
  TargetId target;
  int version = 0;
  int metadata_version = 0;  // The oldest that has such metadata. 0 if there is none.
  bool is_linked = false;
  std::vector<KernelMetadata> kernels;

  // Touches nothing else in the file.
  static Result<CodeObjectSummary> read(ByteView bytes, std::string_view name,
                                        Arguments arguments = Arguments::read);

  [[nodiscard]] const KernelMetadata* find_kernel(std::string_view kernel_name) const;
};

struct CodeObject : CodeObjectSummary {
  Bytes bytes;
  std::vector<Segment> segments;
  std::vector<Symbol> symbols;  // The dynamic ones first.
  std::vector<Relocation> relocations;

  static Result<CodeObject> parse(ByteView bytes, std::string_view name);

  [[nodiscard]] const Symbol* find_symbol(std::string_view symbol_name) const;
  [[nodiscard]] const Symbol* function_at(std::uint64_t address) const;
  [[nodiscard]] const Segment* segment_holding(std::uint64_t address, std::uint64_t size) const;
};

// These need only the first bytes.
bool is_amdgpu_elf(ByteView bytes);
Result<TargetId> target_of_object(ByteView bytes, std::string_view name);

}  // namespace wavekiln
