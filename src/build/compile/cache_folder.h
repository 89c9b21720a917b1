// Where the cache is, and keeping it within its limit. A file in it has the entries' total size, so
// they are looked at only when some have to go. Those used longest ago go first.
#pragma once

#include <cstdint>
#include <filesystem>

#include "wavekiln/result.h"

namespace wavekiln {

// Empty if the environment names none.
std::filesystem::path cache_folder();
// Makes a folder in the cache. Only its owner may enter the cache, which holds the code of sources
// that others may not read. False if that cannot be ensured.
bool make_private(const std::filesystem::path& folder);
// In bytes, from WAVEKILN_CACHE_MIB.
Result<std::uint64_t> cache_limit();

struct CacheUsage {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

CacheUsage cache_usage();
void note_new_cache_entry(std::uint64_t bytes);
Result<> clear_cache();

}  // namespace wavekiln
