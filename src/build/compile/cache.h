// Finished jobs, one file each under $XDG_CACHE_HOME/wavekiln, named by a hash of everything that
// affects the output. An entry starts with a hash of its own contents, so a damaged one is a miss.
// The cache is only ever a short cut: one that cannot be read or written is passed over.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "build/compile/cache_folder.h"
#include "build/compile/job.h"

namespace wavekiln {

// In hexadecimal.
std::string digest(std::string_view bytes);
// Stands for the contents of a file that is too large to hash on every build. The change time
// cannot be set back, so no edit goes unseen.
std::string identity_of(const std::filesystem::path& file);

class CacheEntry {
 public:
  CacheEntry(const Job& job, const std::string& worker_path);

  [[nodiscard]] std::optional<Outcome> load() const;
  void save(const Outcome& outcome) const;

 private:
  std::string path_;  // Empty if the job cannot be cached.
};

}  // namespace wavekiln
