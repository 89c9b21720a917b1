#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/code/text.h"
#include "formats/object/register_grant.h"
#include "wavekiln/result.h"

namespace wavekiln::code {

// A finding before its places have names.
struct Fault {
  std::string_view rule;
  Severity severity = Severity::error;
  std::string predicate;  // Follows "kernel 'name' ".
  std::string fix;
  Place place = 0;
  std::optional<Place> cause{};
  std::string remark{};
  unsigned repeats = 0;  // How many more were folded into it.
  std::optional<RegisterCounts> needed{};
};

using Faults = std::vector<Fault>;

inline Severity severity_if_proved(bool is_proved) {
  return is_proved ? Severity::error : Severity::warning;
}

}  // namespace wavekiln::code
