// Results that took long to make, one file each under $XDG_CACHE_HOME/wavekiln, named by a hash of
// everything that affects them. An entry starts with a hash of its own contents, so a damaged one
// is a miss. The cache is only ever a short cut: one that cannot be read or written is passed over.
//
// A file in it has the entries' total size, so they are looked at only when some have to go. Those
// used longest ago go first.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "wavekiln/result.h"

namespace wavekiln {

// In hexadecimal.
std::string digest(std::string_view bytes);
// Stands for the contents of a file that is too large to hash on every build. The change time
// cannot be set back, so no edit goes unseen.
std::string identity_of(const std::filesystem::path& file);

// The key is a digest.
std::optional<std::string> load_from_cache(const std::string& key);
void save_in_cache(const std::string& key, std::string_view contents);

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
Result<> clear_cache();

}  // namespace wavekiln
