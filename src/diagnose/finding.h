#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/object/register_grant.h"
#include "wavekiln/result.h"

namespace wavekiln {

// A diagnostic, and what it is about as far as that is known.
struct Finding {
  Diagnostic diagnostic;
  std::string kernel;
  std::string target;
  std::optional<std::uint64_t> address;        // Of the instruction, in the linked object.
  std::optional<std::uint64_t> cause_address;  // Of the earlier one, if two are involved.
  std::optional<RegisterCounts> needed;        // What would cure a register-overflow.
  bool stops_load = false;
  bool breaks_rule = false;  // As in code::Fault.
  // Of each place that was folded into it, with how many have that one. See KnownFindings.
  std::map<std::string, unsigned> fingerprints{};

  [[nodiscard]] bool is_error() const { return diagnostic.severity == Severity::error; }
};

using Findings = std::vector<Finding>;

inline void add_detail(Diagnostic& diagnostic, const std::string& line) {
  if (!diagnostic.detail.empty() && !diagnostic.detail.ends_with('\n')) diagnostic.detail += '\n';
  diagnostic.detail += line;
}

}  // namespace wavekiln
