#include "diagnose/diagnosis.h"

#include <algorithm>

#include "diagnose/descriptor_rules.h"
#include "diagnose/loader_rules.h"
#include "diagnose/version_rules.h"
#include "support/text.h"

namespace wavekiln {

KernelList all_kernels(const CodeObject& object) {
  KernelList kernels;
  for (const KernelMetadata& kernel : object.kernels) kernels.push_back(&kernel);
  return kernels;
}

Findings diagnose(const CodeObject& object, const KernelList& kernels, Depth depth,
                  TakeOccurrence take) {
  Findings findings = load_faults(object);
  if (depth >= Depth::descriptors && has_loadable_form(object)) {
    if (const Result<> agrees = check_metadata_version(object); !agrees)
      findings.push_back({agrees.error()});
    std::ranges::move(descriptor_faults(object, kernels), std::back_inserter(findings));
  }
  if (depth == Depth::code && has_loadable_form(object))
    std::ranges::move(check_code(object, kernels, take), std::back_inserter(findings));
  for (Finding& finding : findings) finding.target = object.target.to_string();
  return findings;
}

void tolerate(Findings& findings) {
  for (Finding& finding : findings) {
    if (finding.is_error() && !finding.stops_load) finding.diagnostic.severity = Severity::warning;
  }
}

Result<> verdict_on(const Findings& findings, std::vector<Diagnostic>& warnings) {
  constexpr std::size_t most_listed = 10;
  std::vector<Diagnostic> errors;
  for (const Finding& finding : findings) {
    if (finding.diagnostic.severity != Severity::note)
      (finding.is_error() ? errors : warnings).push_back(finding.diagnostic);
  }
  if (errors.empty()) return {};

  Diagnostic first = errors.front();
  first.status = Status::compile_failed;
  for (std::size_t index = 1; index < std::min(errors.size(), most_listed); ++index) {
    errors[index].fix = errors[index].detail = "";
    add_detail(first, "also " + errors[index].to_string());
  }
  if (errors.size() > most_listed)
    add_detail(first, cat("and ", errors.size() - most_listed, " more"));
  return first;
}

}  // namespace wavekiln
