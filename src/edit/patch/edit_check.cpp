#include "edit/patch/edit_check.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "diagnose/diagnosis.h"
#include "diagnose/source_lines.h"
#include "edit/patch/origins.h"

namespace wavekiln {
namespace {

using Address = std::uint64_t;

// The code, cut at each function. Hand-written ones often have no size.
class Functions {
 public:
  struct Function {
    std::string_view name;
    Address address = 0;
    std::uint64_t size = 0;
  };

  explicit Functions(const CodeObject& object) {
    for (const Symbol& symbol : object.symbols) {
      if (symbol.is_defined && (symbol.is_function || symbol.is_exported))
        by_address_.try_emplace(symbol.address, symbol.name, symbol.address);
    }
    for (auto it = by_address_.begin(); it != by_address_.end(); ++it) {
      const Segment* segment = object.segment_holding(it->first, 4);
      Address end = segment != nullptr ? segment->address + segment->file_size : it->first;
      if (const auto next = std::next(it); next != by_address_.end())
        end = std::min(end, next->first);
      it->second.size = end - it->first;
      by_name_.emplace(it->second.name, &it->second);
    }
  }

  [[nodiscard]] const Function* holding(Address address) const {
    const auto after = by_address_.upper_bound(address);
    return after != by_address_.begin() ? &std::prev(after)->second : nullptr;
  }
  [[nodiscard]] const Function* named(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : nullptr;
  }

 private:
  std::map<Address, Function> by_address_;
  std::map<std::string_view, const Function*> by_name_;
};

// The faults of the original. One of the edited code is *inherited* if the same two instructions
// had it, and had it no less badly.
class Inheritance {
 public:
  Inheritance(const CodeObject& old, const CodeObject& edited, disasm::Dictionary& dictionary)
      : old_(old), edited_(edited), dictionary_(dictionary), before_(old), after_(edited) {
    const auto note = [&](const Occurrence& one) {
      int& worst =
          faults_.try_emplace(key_of(one, one.address(), one.cause_address()), 0).first->second;
      worst = std::max(worst, badness_of(one.fault));
      return true;
    };
    for (const Finding& finding : diagnose(old, all_kernels(old), Depth::code, note))
      others_.insert(essence_of(finding));
  }

  bool has(const Occurrence& one) {
    const std::optional<Address> cause = one.cause_address();
    const auto found =
        faults_.find(key_of(one, origin_of(one.address()), cause ? origin_of(*cause) : cause));
    return found != faults_.end() && found->second >= badness_of(one.fault);
  }

  // For one that is about no instruction.
  bool take(const Finding& finding) {
    return !finding.address && !finding.stops_load && !others_.extract(essence_of(finding)).empty();
  }

 private:
  using Key =
      std::tuple<std::string_view, std::string, std::optional<Address>, std::optional<Address>>;
  using Essence = std::tuple<std::string, Severity, std::string, std::string>;

  // Too few registers are a fault of the whole kernel.
  static Key key_of(const Occurrence& one, std::optional<Address> address,
                    std::optional<Address> cause) {
    if (one.fault.needed) return {one.fault.rule, one.kernel.name, {}, {}};
    return {one.fault.rule, "", address, cause};
  }

  static int badness_of(const code::Fault& fault) {
    if (const auto& needed = fault.needed)
      return static_cast<int>(needed->vgprs + needed->agprs + needed->sgprs);
    return 100 * (2 - static_cast<int>(fault.severity)) + fault.remedy.wait_states;
  }

  static Essence essence_of(const Finding& finding) {
    const Diagnostic& said = finding.diagnostic;
    return {said.rule, said.severity, finding.kernel, finding.kernel.empty() ? "" : said.message};
  }

  std::optional<Address> origin_of(Address address) {
    const Functions::Function* now = after_.holding(address);
    const Functions::Function* was = now != nullptr ? before_.named(now->name) : nullptr;
    if (was == nullptr) return std::nullopt;
    if (!origins_.contains(now->address)) {
      const ListedCode before(old_, was->address, was->size, dictionary_);
      const ListedCode after(edited_, now->address, now->size, dictionary_);
      auto& origins = origins_[now->address];
      for (std::size_t index = 0;
           const std::optional<std::size_t> origin : origins_of(before, after)) {
        if (origin) origins.emplace_back(after.addresses[index], before.addresses[*origin]);
        ++index;
      }
    }
    const auto& origins = origins_[now->address];
    const auto found = std::ranges::lower_bound(origins, std::pair(address, Address{0}));
    return found != origins.end() && found->first == address ? std::optional(found->second)
                                                             : std::nullopt;
  }

  const CodeObject& old_;
  const CodeObject& edited_;
  disasm::Dictionary& dictionary_;
  Functions before_;
  Functions after_;
  std::map<Key, int> faults_;
  std::multiset<Essence> others_;
  std::map<Address, std::vector<std::pair<Address, Address>>> origins_;  // For each function.
};

}  // namespace

Findings faults_of_edit(const CodeObject& edited, const CodeObject* old,
                        std::span<const Replacement* const> edits,
                        disasm::Dictionaries& dictionaries) {
  // Most code has no fault, and then the original need not be looked at.
  std::optional<Inheritance> inheritance;
  const auto inherited = [&]() -> Inheritance& {
    return inheritance
               ? *inheritance
               : inheritance.emplace(*old, edited, dictionaries.of(old->target, /*wave64=*/false));
  };
  Findings findings =
      diagnose(edited, all_kernels(edited), Depth::code,
               [&](const Occurrence& one) { return old != nullptr && inherited().has(one); });
  std::erase_if(findings, [&](const Finding& finding) {
    return old != nullptr && inherited().take(finding);
  });

  // A later edit of a function replaces an earlier one.
  std::vector<const AssemblyLines*> lines;
  for (const Replacement* edit : edits) lines.insert(lines.begin(), &edit->lines);
  add_source_lines(findings, edited, lines);
  for (Finding& finding : findings) {
    Diagnostic& said = finding.diagnostic;
    if (said.location.file.empty()) said.location = {edits.back()->name};
    // Shipped code has been tried on cards, and an edit has not. So its author hears of more.
    if (old != nullptr && finding.breaks_rule) said.severity = Severity::error;
    if (old != nullptr && said.severity == Severity::note && said.rule != "not-analysed")
      said.severity = Severity::warning;
  }
  return findings;
}

}  // namespace wavekiln
