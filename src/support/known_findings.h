// The findings that a user has asked not to hear of again, by --ignore or by --baseline.
//
// A baseline is the JSON of an earlier check. Each finding there has the *fingerprints* of its
// places, which stand for the instructions and not for their addresses, so they last when code
// moves. A kernel may have as many places with a fingerprint as the baseline counts.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln {

std::string finding_fingerprint(std::string_view essence);

class KnownFindings {
 public:
  struct Key {
    std::string rule;
    std::string kernel;  // Its symbol. This and the rest may be empty.
    std::string target;
    std::string fingerprint;

    auto operator<=>(const Key&) const = default;
  };
  // How many of each one reader has met.
  using Tally = std::map<Key, unsigned>;

  // Each is RULE, RULE,RULE... or RULE:KERNEL, with one of `rules`.
  Result<> ignore(std::span<const std::string> requests, std::span<const std::string_view> rules);
  Result<> add_baseline(std::string_view json, std::string_view file_name);

  [[nodiscard]] bool is_empty() const { return ignored_.empty() && baseline_.empty(); }
  // `kernel_names` are all by which the kernel is known.
  [[nodiscard]] bool ignores(std::string_view rule,
                             std::span<const std::string> kernel_names) const;
  [[nodiscard]] bool is_in_baseline(const Key& key, Tally& met) const;

 private:
  struct Ignored {
    std::string rule;
    std::string kernel;  // Empty for all.
  };

  std::vector<Ignored> ignored_;
  Tally baseline_;
};

}  // namespace wavekiln
