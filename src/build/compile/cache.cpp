#include "build/compile/cache.h"

#include <algorithm>
#include <filesystem>

#include "build/compile/device_libs_path.h"
#include "build/compile/message.h"
#include "support/cache.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

// A flag may name a file to read or write, which a cache hit would not do.
bool may_name_a_file(std::string_view flag) {
  const std::string_view value = flag.substr(flag.find('=') + 1);
  std::error_code ignored;
  return flag.starts_with('@') || value.find('/') != std::string_view::npos ||
         fs::exists(value, ignored);
}

}  // namespace

CacheEntry::CacheEntry(const Job& job, const std::string& worker_path) {
  if (!job.use_cache || std::ranges::any_of(job.llvm_flags, may_name_a_file)) return;

  std::string everything = encode(job) + identity_of(worker_path);
  for (const fs::path libraries : job.device_libs_folders) {
    for (const char* file : device_libs_files) everything += identity_of(libraries / file);
  }
  key_ = digest(everything);
}

std::optional<Outcome> CacheEntry::load() const {
  const std::optional<std::string> contents = key_.empty() ? std::nullopt : load_from_cache(key_);
  return contents ? decode_outcome(*contents) : std::nullopt;
}

void CacheEntry::save(const Outcome& outcome) const {
  if (!key_.empty() && !outcome.error && outcome.is_cacheable) save_in_cache(key_, encode(outcome));
}

}  // namespace wavekiln
