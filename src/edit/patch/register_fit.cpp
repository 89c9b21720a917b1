#include "edit/patch/register_fit.h"

#include <algorithm>

#include "formats/object/metadata_edit.h"
#include "formats/object/names.h"
#include "formats/object/occupancy.h"
#include "support/text.h"

namespace wavekiln {

using namespace disasm;

Result<> fit_registers(Outline& outline, const Finding& overflow, const RegisterCounts& needed,
                       std::vector<Diagnostic>& notes) {
  const Processor& processor = *outline.summary.target.processor;
  const KernelMetadata& before = *outline.summary.find_kernel(overflow.kernel);
  Piece& piece = *PieceIndex(outline).find(before.symbol).piece;
  auto descriptor = load<KernelDescriptor>(piece.bytes.data());
  Diagnostic refusal = overflow.diagnostic;
  refusal.status = Status::compile_failed;
  refusal.fix =
      cat("use fewer registers: no descriptor for ", processor.name, " can grant that many");
  KernelMetadata after = before;
  if (!raise_registers(descriptor, after, needed, processor)) return refusal;
  piece.bytes = outline.keep(to_bytes(std::as_bytes(std::span(&descriptor, 1))));
  for (Note& note : outline.notes) {
    if (note.is_metadata()) set_resources(note.contents, after);
  }

  const auto change = [](std::string_view what, unsigned from, unsigned to) {
    return from == to ? cat(what, ' ', to) : cat(what, ' ', from, " -> ", to);
  };
  const unsigned waves = occupancy_of(after, processor).waves;
  Diagnostic report{
      .rule = "registers-raised",
      .message =
          cat("kernel ", quote(demangled(before.name)), ": ",
              change("VGPRs", before.vgprs, after.vgprs), ", ",
              change("SGPRs", before.sgprs, after.sgprs), ", ",
              change("occupancy", occupancy_of(before, processor).waves, waves), " waves per SIMD"),
      .severity = Severity::note};
  const unsigned largest_group = 4 * waves * after.wave_size;
  if (largest_group < after.max_workgroup_size && waves < occupancy_of(before, processor).waves) {
    report.severity = Severity::warning;
    report.detail =
        cat("workgroups of more than ", largest_group, " work-items no longer fit a compute unit");
    report.fix = "use fewer registers if the program launches larger ones";
  }
  notes.push_back(report);
  return {};
}

}  // namespace wavekiln
