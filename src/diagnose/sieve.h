// Takes the known findings out of those of one code object, and counts them.
#pragma once

#include "diagnose/code_rules.h"
#include "support/known_findings.h"

namespace wavekiln {

class Sieve {
 public:
  Sieve(const KnownFindings& known, std::string target)
      : known_(known), target_(std::move(target)) {}

  // As a TakeOccurrence, so that a new place is not folded into a known one.
  bool operator()(const Occurrence& occurrence);
  // For those that are about no instruction. It gives them their fingerprints.
  void sift(Findings& findings);

  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  bool takes(const KnownFindings::Key& key);

  const KnownFindings& known_;
  std::string target_;
  KnownFindings::Tally met_;
  std::vector<std::string> names_;  // Of the last kernel.
  std::size_t count_ = 0;
};

}  // namespace wavekiln
