// A finished job's place in the cache.
#pragma once

#include <optional>
#include <string>

#include "build/compile/job.h"

namespace wavekiln {

class CacheEntry {
 public:
  CacheEntry(const Job& job, const std::string& worker_path);

  [[nodiscard]] std::optional<Outcome> load() const;
  void save(const Outcome& outcome) const;

 private:
  std::string key_;  // Empty if the job cannot be cached.
};

}  // namespace wavekiln
