#include "observe/harms.h"

#include "diagnose/code_rules.h"
#include "observe/group.h"

namespace wavekiln::observe {

Harms::Harms(const CodeObject& object, const KernelMetadata& kernel) {
  check_code(object, std::array{&kernel}, [&](const Occurrence& one) {
    const code::Fault& fault = one.fault;
    if (!fault.is_harmful) return true;
    const auto rule =
        static_cast<Rule>(std::ranges::find(rule_names, fault.rule) - rule_names.begin());
    Harm& harm = by_address.emplace(one.address(), Harm{rule, fault.predicate, fault.fix})->second;
    if (fault.path.empty()) return true;
    has_hazards = true;
    harm.cause = one.cause_address();
    for (const code::Place place : std::span(fault.path).first(fault.path.size() - 1))
      harm.wait_states += one.text[place].wait_states();
    return true;
  });
}

const Site* RecentSites::within(u32 address, u32 wait_states) const {
  u32 elapsed = 0;
  for (u64 back = 1; back <= std::min(count_, sites_.size()) && elapsed <= wait_states; ++back) {
    const Site& site = *sites_[(count_ - back) % sites_.size()];
    if (site.address == address) return &site;
    elapsed += site.instruction.opcode == isa::Opcode::s_nop
                   ? site.instruction.bits(Field::simm16) % 16 + 1
                   : 1;
  }
  return nullptr;
}

void report_harm(const Wave& wave, const Site& site, const Harm& harm) {
  const Site* cause =
      harm.cause ? wave.observed->recent.within(*harm.cause, harm.wait_states) : nullptr;
  if (harm.cause && cause == nullptr) return;
  wave.observed->group->report(harm.rule, {&site, wave.number, first_lane(wave.exec())}, [&] {
    return Problem{.what = harm.what,
                   .fix = harm.fix,
                   .other_role = "the earlier instruction is",
                   .other = {cause, wave.number}};
  });
}

}  // namespace wavekiln::observe
