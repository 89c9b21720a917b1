#include "diagnose/sieve.h"

#include "formats/object/names.h"

namespace wavekiln {

bool Sieve::takes(const KnownFindings::Key& key) {
  if (names_.empty() || names_.front() != key.kernel) names_ = all_names_of(key.kernel);
  const bool is_known = known_.ignores(key.rule, names_) || known_.is_in_baseline(key, met_);
  count_ += is_known ? 1 : 0;
  return is_known;
}

bool Sieve::operator()(const Occurrence& occurrence) {
  return !known_.is_empty() && takes({std::string(occurrence.fault.rule), occurrence.kernel.name,
                                      target_, occurrence.fingerprint()});
}

void Sieve::sift(Findings& findings) {
  std::erase_if(findings, [&](Finding& finding) {
    if (!finding.fingerprints.empty()) return false;
    const Diagnostic& said = finding.diagnostic;
    // A kernel's messages do not name the file, which may be a copy by now.
    const std::string fingerprint =
        finding_fingerprint(finding.kernel.empty() ? said.fix : said.message);
    finding.fingerprints[fingerprint] = 1;
    return takes({said.rule, finding.kernel, finding.target, fingerprint});
  });
}

}  // namespace wavekiln
