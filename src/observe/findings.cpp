#include "observe/findings.h"

#include <algorithm>
#include <cstdio>

#include "emu/dispatch/launch.h"
#include "formats/object/names.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

constexpr std::size_t most_printed = 100;

// Unrolling makes many instructions of one line, and they are one mistake.
std::string cause_of(const Finding& finding) {
  const std::string& rule = finding.diagnostic.rule;
  if (!finding.at) {
    const bool has_call = finding.allocation && !finding.allocation->made_at.empty();
    return cat(rule, '\n', has_call ? finding.allocation->made_at : finding.diagnostic.message);
  }
  const Witness& at = *finding.at;
  return cat(rule, '\n', at.kernel, '\n',
             at.location.line != 0 ? to_string(at.location) : at.instruction);
}

}  // namespace

std::string Finding::fingerprint() const {
  // "'saxpy'+0x54: " comes before the instruction.
  return finding_fingerprint(at ? at->instruction.substr(at->instruction.find(": ") + 1)
                                : diagnostic.message);
}

Findings::Findings(KnownFindings known, std::function<void()> on_new)
    : known_(std::move(known)), on_new_(std::move(on_new)) {}

RepeatCount& Findings::add(Finding finding, Printed printed) {
  const std::string kernel = finding.at ? finding.at->kernel : "";
  const std::string& rule = finding.diagnostic.rule;
  if (known_.ignores(rule, all_names_of(kernel))) return ignored_;
  std::unique_lock lock(mutex_);
  RepeatCount*& slot = by_cause_[cause_of(finding)];
  if (slot == nullptr && known_.is_in_baseline({rule, kernel, "", finding.fingerprint()}, met_))
    slot = &ignored_;
  if (slot != nullptr) {
    ++*slot;
    return *slot;
  }
  Entry& entry = entries_.emplace_back();
  slot = &entry.count;
  entry.first = std::move(finding);
  entry.count = 1;
  if (!on_new_ || entries_.size() > most_printed) return entry.count;
  if (printed == Printed::here)
    std::fprintf(stderr, "%s\n", entry.first.diagnostic.to_string().c_str());
  lock.unlock();
  on_new_();
  return entry.count;
}

void Findings::for_each(const std::function<void(const Entry&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries_) visit(entry);
}

std::string to_string(const SourceLocation& location) {
  return cat(printable(location.file), ':', location.line,
             location.column != 0 ? cat(':', location.column) : "");
}

std::string to_string(const Witness& witness) {
  return cat(witness.instruction, ", in workgroup ", emu::to_string(witness.workgroup), ", wave ",
             witness.wave,
             witness.location.line != 0 ? cat(" (", to_string(witness.location), ')') : "");
}

}  // namespace wavekiln::observe
