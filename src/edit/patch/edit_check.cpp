#include "edit/patch/edit_check.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "diagnose/diagnosis.h"
#include "diagnose/source_lines.h"

namespace wavekiln {
namespace {

std::uint32_t word_at(const CodeObject& object, std::optional<std::uint64_t> address) {
  const Segment* segment = address ? object.segment_holding(*address, 4) : nullptr;
  if (!address || segment == nullptr) return 0;
  const std::uint64_t offset = segment->file_offset + *address - segment->address;
  return fits(offset, 4, object.bytes.size()) ? load<std::uint32_t>(&object.bytes[offset]) : 0;
}

// What stays the same when code moves.
auto essence_of(const Finding& finding, const CodeObject& object) {
  const Diagnostic& said = finding.diagnostic;
  return std::tuple(said.rule, said.severity, finding.kernel,
                    finding.kernel.empty() || finding.address ? "" : said.message,
                    word_at(object, finding.address), word_at(object, finding.cause_address),
                    finding.needed ? finding.needed->vgprs + finding.needed->agprs : 0);
}

void excuse_inherited(Findings& findings, const CodeObject& edited, const CodeObject& old) {
  std::multiset<decltype(essence_of(findings.front(), old))> inherited;
  for (const Finding& finding : diagnose(old, all_kernels(old)))
    inherited.insert(essence_of(finding, old));
  std::erase_if(findings, [&](const Finding& finding) {
    return !finding.stops_load && !inherited.extract(essence_of(finding, edited)).empty();
  });
}

}  // namespace

Findings faults_of_edit(const CodeObject& edited, const CodeObject* old,
                        std::span<const Replacement* const> edits) {
  Findings findings = diagnose(edited, all_kernels(edited));
  if (!findings.empty() && old != nullptr) excuse_inherited(findings, edited, *old);

  // A later edit of a function replaces an earlier one.
  std::vector<const AssemblyLines*> lines;
  for (const Replacement* edit : edits) lines.insert(lines.begin(), &edit->lines);
  add_source_lines(findings, edited, lines);
  for (Finding& finding : findings) {
    SourceLocation& location = finding.diagnostic.location;
    if (location.file.empty()) location = {edits.back()->name};
  }
  return findings;
}

}  // namespace wavekiln
