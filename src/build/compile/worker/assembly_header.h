// The assembler has to be set up for the right processor, wave size and code object version before
// it starts, so these are read from the text first.
#pragma once

#include <map>
#include <string>

#include "build/compile/job.h"
#include "build/compile/worker/settle.h"
#include "formats/object/listing_header.h"

namespace wavekiln {

struct Assembly {
  Claims claims;
  std::optional<ListingHeader> listing;
  bool is_wave64 = false;
  bool has_v3_metadata = false;
  bool rules_out_xnack = false;
  AssemblerSettings settings;  // With the source's own folder first.
  // The source with its target and version directives blanked, every line still in its place.
  // LLVM compares .amdgcn_target as text, and so refuses harmless spellings like "amdgcn--amdhsa".
  std::string text;
  // Each .amdhsa_kernel directive, and each .symbol in the metadata.
  std::vector<SymbolLines> descriptor_lines;
  // What a preprocessor's `# 12 "k.S"` says of the line after it, by that line's number here.
  std::map<unsigned, SourceLocation> line_markers;

  // From a place in `text` to the one in the user's file. Any other stays as it is.
  [[nodiscard]] SourceLocation origin_of(SourceLocation place) const;
  // Directives such as .amdhsa_reserve_xnack_mask have to match the settings it is assembled with.
  [[nodiscard]] TargetId own_target(const TargetId& settled) const;
  [[nodiscard]] std::string llvm_features(const TargetId& settled) const;
};

// Files that it includes are looked into as well.
Result<Assembly> read_assembly(const Input& written, const AssemblerSettings& settings);

}  // namespace wavekiln
