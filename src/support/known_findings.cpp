#include "support/known_findings.h"

#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "support/text.h"

namespace wavekiln {

std::string finding_fingerprint(std::string_view essence) {
  return llvm::utohexstr(llvm::xxh3_64bits(essence), /*LowerCase=*/true, /*Width=*/16);
}

Result<> KnownFindings::ignore(std::span<const std::string> requests,
                               std::span<const std::string_view> rules) {
  for (const std::string& request : requests) {
    const auto [named, kernel] = llvm::StringRef(request).split(':');
    if (request.ends_with(':') && kernel.empty()) {
      return Diagnostic{Status::invalid_argument, "usage",
                        cat("--ignore ", quote(request), " names no kernel"),
                        "put one after the colon, or leave the colon out"};
    }
    for (const std::string_view rule : split(named, ',')) {
      if (std::ranges::count(rules, rule) == 0) {
        return Diagnostic{Status::invalid_argument, "usage",
                          cat("there is no rule ", quote(rule), " to ignore"),
                          cat("use one of ", llvm::join(rules, ", "))};
      }
      ignored_.push_back({std::string(rule), kernel.str()});
    }
  }
  return {};
}

Result<> KnownFindings::add_baseline(std::string_view json, std::string_view file_name) {
  const auto parsed = llvm::expectedToOptional(llvm::json::parse(without_bom(json)));
  const llvm::json::Object* whole = parsed ? parsed->getAsObject() : nullptr;
  const llvm::json::Array* findings = whole != nullptr ? whole->getArray("findings") : nullptr;
  const Diagnostic refusal{Status::unreadable_input, "bad-baseline",
                           cat(quote(file_name), " is not the JSON report of a check"),
                           "make it with --json, from the code whose findings are known"};
  if (findings == nullptr) return refusal;
  for (const llvm::json::Value& value : *findings) {
    const llvm::json::Object* finding = value.getAsObject();
    if (finding == nullptr || !finding->getString("rule")) return refusal;
    const auto text = [&](llvm::StringRef name) {
      return finding->getString(name).value_or("").str();
    };
    const llvm::json::Object* fingerprints = finding->getObject("fingerprints");
    if (fingerprints == nullptr) continue;
    for (const auto& [fingerprint, count] : *fingerprints) {
      baseline_[{text("rule"), text("kernel"), text("target"), fingerprint.str()}] +=
          count.getAsUINT64().value_or(0);
    }
  }
  return {};
}

bool KnownFindings::ignores(std::string_view rule,
                            std::span<const std::string> kernel_names) const {
  return std::ranges::any_of(ignored_, [&](const Ignored& one) {
    const auto is_meant = [&](const std::string& name) {
      return name == one.kernel ||
             (!name.empty() && fnmatch(one.kernel.c_str(), name.c_str(), 0) == 0);
    };
    return one.rule == rule && (one.kernel.empty() || std::ranges::any_of(kernel_names, is_meant));
  });
}

bool KnownFindings::is_in_baseline(const Key& key, Tally& met) const {
  const auto known = baseline_.find({key.rule, as_utf8(key.kernel), key.target, key.fingerprint});
  return known != baseline_.end() && ++met[key] <= known->second;
}

}  // namespace wavekiln
