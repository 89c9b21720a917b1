#include "patch/parts.h"

#include <algorithm>
#include <set>

#include "disasm/descriptor_text.h"
#include "disasm/piece_text.h"
#include "object/occupancy.h"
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
  for (const ArgumentMetadata& argument : kernel.arguments)
    part.text +=
        cat("; ", printable(argument.kind), ": ", argument.size, " at ", argument.offset, '\n');
  if (descriptor == nullptr || !descriptor->is_descriptor) return part;
  const auto directives =
      descriptor_directives(load<KernelDescriptor>(descriptor->bytes.data()), &kernel, object);
  if (directives) part.text += *directives;
  if (!directives) write_data(part.text, without_placement(*descriptor), /*is_for_reading=*/true);
  return part;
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
        continue;
      }
      Part& part = parts[{parts.contains({"kernel", name}) ? "kernel" : "function", name}];
      Counts counts;
      write_code(part.text, without_placement(piece), dictionary, counts);
      part.figures["instructions"] = cat(counts.instructions);
    }
  }
  return parts;
}

}  // namespace wavekiln
