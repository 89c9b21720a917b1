#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/object/code_object.h"
#include "formats/object/listing_header.h"
#include "support/assembly_lines.h"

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

// A file may hold several listings, or be a bundle. `target` is for a source that names none.
Result<std::vector<Replacement>> build_replacements(std::span<const std::string> paths,
                                                    const std::string& target,
                                                    std::vector<Diagnostic>& warnings);

}  // namespace wavekiln
