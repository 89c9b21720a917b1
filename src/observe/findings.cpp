#include "observe/findings.h"

#include <algorithm>
#include <cstdio>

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

Findings::Findings(std::string_view ignored_rules, std::function<void()> on_new)
    : on_new_(std::move(on_new)) {
  for (const std::string_view rule : split(ignored_rules, ',')) ignored_rules_.emplace_back(rule);
}

RepeatCount& Findings::add(Finding finding, Printed printed) {
  if (std::ranges::count(ignored_rules_, finding.diagnostic.rule) != 0) return ignored_;
  std::unique_lock lock(mutex_);
  Entry*& slot = by_cause_[cause_of(finding)];
  if (slot != nullptr) {
    ++slot->count;
    return slot->count;
  }
  Entry& entry = *(slot = &entries_.emplace_back());
  entry.first = std::move(finding);
  entry.count = 1;
  if (entries_.size() > most_printed) return entry.count;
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

}  // namespace wavekiln::observe
