#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/code/text.h"
#include "formats/object/register_grant.h"
#include "isa/alu_wait.h"
#include "wavekiln/result.h"

namespace wavekiln::code {

// What cures a fault if it is put before the instruction.
struct Remedy {
  isa::Wait counters{};
  isa::AluWait alu{};
  std::string_view instruction{};
  int wait_states = 0;
  int vector_nops = 0;

  [[nodiscard]] std::vector<std::string> instructions(const Processor& processor) const;
  // "put `s_nop 1` before it".
  [[nodiscard]] std::string advice(const Processor& processor) const;

  bool operator==(const Remedy&) const = default;
};

// A finding at one place, before its places have names.
struct Fault {
  std::string_view rule;
  Severity severity = Severity::error;
  std::string predicate;  // Follows "kernel 'name' ".
  std::string fix;
  Place place = 0;
  std::optional<Place> cause{};
  std::string_view remark{};
  // Faults of one rule that have the same number here, other than 0, are reported as one.
  std::uint64_t mistake = 0;
  unsigned repeats = 0;  // How many more were folded into it.
  std::optional<RegisterCounts> needed{};

  Remedy remedy{};
  // It certainly breaks a rule of the manual, even if a card's timing is likely to hide that.
  bool breaks_rule = false;
  // A card goes wrong if a wave gets here. For a hazard, that is if it comes from the cause by
  // `path`, which ends at `place`.
  bool is_harmful = false;
  std::vector<Place> path{};
};

using Faults = std::vector<Fault>;

inline Severity severity_if_proved(bool is_proved) {
  return is_proved ? Severity::error : Severity::warning;
}

}  // namespace wavekiln::code
