#include "diagnose/code/folding.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace wavekiln::code {
namespace {

constexpr unsigned most_findings = 10;

enum class Bond : std::uint8_t { mistake, place, cause };
using Key = std::tuple<std::string_view, Bond, std::uint64_t>;

// Faults that share any of these belong together. The longest s_nop covers all of an instruction's
// hazards, and the first wait for a load covers all its uses.
llvm::SmallVector<Key, 2> keys_of(const Fault& fault) {
  llvm::SmallVector<Key, 2> keys;
  if (fault.remedy.wait_states != 0) keys.emplace_back(fault.rule, Bond::place, fault.place);
  if (fault.remedy.counters != isa::Wait() && fault.cause)
    keys.emplace_back(fault.rule, Bond::cause, *fault.cause);
  if (fault.mistake != 0) keys.emplace_back(fault.rule, Bond::mistake, fault.mistake);
  return keys;
}

}  // namespace

std::vector<Folded> fold(Faults faults) {
  // So no error is folded into a warning.
  std::ranges::sort(faults, {}, [](const Fault& fault) {
    return std::tuple(fault.severity, fault.place, -fault.remedy.wait_states,
                      std::string_view(fault.predicate));
  });
  std::vector<Folded> all;
  std::map<Key, std::size_t> by_key;
  std::map<std::string_view, std::vector<std::size_t>> by_rule;
  for (Fault& fault : faults) {
    const auto keys = keys_of(fault);
    const auto* known = llvm::find_if(keys, [&](const Key& key) { return by_key.contains(key); });
    std::vector<std::size_t>& of_rule = by_rule[fault.rule];
    if (known == keys.end() && of_rule.size() < most_findings) {
      of_rule.push_back(all.size());
      all.emplace_back();
    }
    const std::size_t index = known != keys.end() ? by_key[*known] : of_rule.back();
    const bool is_new_place = known == keys.end() || std::get<Bond>(*known) != Bond::place;
    for (const Key& key : keys) by_key.emplace(key, index);
    if (!all[index].empty() && is_new_place) all[index].front().repeats += 1 + fault.repeats;
    all[index].push_back(std::move(fault));
  }
  return all;
}

}  // namespace wavekiln::code
