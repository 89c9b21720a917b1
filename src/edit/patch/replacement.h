#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/object/code_object.h"
#include "formats/object/listing_header.h"
#include "support/assembly_lines.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// New code for one code object: a listing, a compiler's assembly, or an object that is ready.
struct Replacement {
  std::string name;  // Of its file.
  std::optional<ListingHeader> header;
  Bytes object;  // Linked, unless it is a partial listing.
  CodeObjectSummary summary;
  AssemblyLines lines;  // Empty unless it was assembly.

  [[nodiscard]] bool is_partial() const { return header && header->is_partial; }
};

// How sources are built.
struct SourceOptions {
  std::string target;              // For one that names none.
  std::vector<std::string> flags;  // As CompileOptions::hip_flags.
};

// It is not checked. A linked object, unless `format` says otherwise.
Result<Binary> build_unchecked(const Source& source, const SourceOptions& wanted,
                               AssemblyLines& lines, Format format = Format::bin);

// A file may hold several listings, or be a bundle.
Result<std::vector<Replacement>> build_replacements(std::span<const std::string> paths,
                                                    const SourceOptions& options,
                                                    std::vector<Diagnostic>& warnings);

}  // namespace wavekiln
