#include "edit/patch/parts.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <set>

#include "edit/disasm/descriptor_text.h"
#include "edit/disasm/piece_text.h"
#include "formats/object/metadata_edit.h"
#include "formats/object/occupancy.h"
#include "support/text.h"

namespace wavekiln {
namespace {

using namespace disasm;

// ".L12_3" is the fourth label of the thirteenth function, which may have come to be another.
void drop_function_number(std::string& label) {
  if (!label.starts_with(".L")) return;
  const std::size_t digits = label.find_first_of("0123456789");
  const std::size_t underscore = label.find('_', digits);
  if (underscore != std::string::npos) label.erase(digits, underscore + 1 - digits);
}

Piece without_placement(Piece piece) {
  piece.padding = {};
  piece.fixed.clear();
  std::erase_if(piece.labels,
                [](const Label& label) { return label.offset == 0 && !label.is_anchor; });
  for (Label& label : piece.labels) drop_function_number(label.name);
  for (Reference& reference : piece.references) {
    drop_function_number(reference.label);
    drop_function_number(reference.anchor);
  }
  return piece;
}

bool is_filling(const Piece& piece) {
  return piece.labels.empty() && piece.references.empty() &&
         as_text(piece.bytes).find_first_not_of('\0') == std::string_view::npos;
}

// Whether the host can look it up.
std::string visibility_of(const Piece& piece) {
  const bool is_exported = std::ranges::any_of(piece.labels, [](const Label& label) {
    return label.offset == 0 && !label.is_local() && label.visibility != llvm::ELF::STV_HIDDEN;
  });
  return is_exported ? "yes" : "no";
}

Part describe(const KernelMetadata& kernel, const Piece* descriptor,
              const CodeObjectSummary& object) {
  const Occupancy occupancy = occupancy_of(kernel, *object.target.processor);
  Part part{{{"AGPRs", cat(kernel.agprs)},
             {"LDS bytes", cat(kernel.lds_bytes)},
             {"SGPRs", cat(kernel.sgprs)},
             {"VGPRs", cat(kernel.vgprs)},
             {"largest workgroup", cat(kernel.max_workgroup_size)},
             {"occupancy", cat(occupancy.waves, '/', occupancy.most_waves)},
             {"scratch bytes", cat(kernel.scratch_bytes)},
             {"spilled SGPRs", cat(kernel.spilled_sgprs)},
             {"spilled VGPRs", cat(kernel.spilled_vgprs)}}};
  if (descriptor == nullptr || !descriptor->is_descriptor) return part;
  part.figures["exported"] = visibility_of(*descriptor);
  const auto directives =
      descriptor_directives(load<KernelDescriptor>(descriptor->bytes.data()), &kernel, object);
  if (directives) part.text += *directives;
  if (!directives) write_data(part.text, without_placement(*descriptor), /*is_for_reading=*/true);
  return part;
}

// The figures have these already.
bool is_figure(std::string_view line) {
  constexpr std::string_view keys[] = {
      ".agpr_count", ".group_segment_fixed_size",   ".sgpr_count",       ".max_flat_workgroup_size",
      ".vgpr_count", ".private_segment_fixed_size", ".sgpr_spill_count", ".vgpr_spill_count"};
  return std::ranges::count(keys, line.substr(0, line.find(':'))) != 0;
}

void add_notes(Parts& parts, const Outline& outline, bool is_whole) {
  for (const Note& note : outline.notes) {
    if (!note.is_metadata()) {
      // A build id differs whenever anything else does.
      if (is_whole && note.owner != "GNU")
        write_bytes(parts[{"note", cat(note.owner, ' ', note.type)}].text, note.contents, true);
      continue;
    }
    for (const auto& [kernel, lines] : metadata_lines(note.contents)) {
      const Parts::key_type key = kernel.empty() ? Parts::key_type("metadata", "of the object")
                                                 : Parts::key_type("kernel", kernel);
      if (!kernel.empty() && !parts.contains(key)) continue;
      std::string& text = parts[key].text;
      for (const std::string& line : lines) {
        // The target is compared by itself, and each linked object repeats what is for all.
        const bool is_said = kernel.empty() && (line.starts_with("amdhsa.target:") ||
                                                text.find(line + '\n') != std::string::npos);
        if (!is_figure(line) && !is_said) text += line + '\n';
      }
    }
  }
}

}  // namespace

Parts parts_of(Outline outline, std::span<const std::string> kernels, Dictionaries& dictionaries) {
  Parts parts;
  const PieceIndex index(outline);
  std::set<const Piece*> used;
  for (const KernelMetadata& kernel : outline.summary.kernels) {
    if (!kernels.empty() && std::ranges::count(kernels, kernel.name) == 0) continue;
    parts[{"kernel", kernel.name}] =
        describe(kernel, index.find(kernel.symbol).piece, outline.summary);
    for (const auto& place : index.reached_from(kernel.symbol)) used.insert(place.piece);
  }

  add_notes(parts, outline, kernels.empty());

  Dictionary& dictionary = outline.dictionary_in(dictionaries);
  for (const Section& section : outline.sections) {
    for (const Piece& piece : section.pieces) {
      // That variable's name is a hash of the compiler's command line.
      if (piece.is_descriptor || is_filling(piece) || piece.name().starts_with("__hip_cuid_"))
        continue;
      if (!kernels.empty() && !used.contains(&piece)) continue;
      const std::string name(piece.name().empty() ? section.name : piece.name());
      if (!section.is_code()) {
        write_data(parts[{"data", name}].text, without_placement(piece), /*is_for_reading=*/true);
        parts[{"data", name}].figures["exported"] = visibility_of(piece);
        continue;
      }
      Part& part = parts[{parts.contains({"kernel", name}) ? "kernel" : "function", name}];
      Counts counts;
      write_code(part.text, without_placement(piece), dictionary, {}, counts);
      part.figures["instructions"] = cat(counts.instructions);
    }
  }
  return parts;
}

}  // namespace wavekiln
