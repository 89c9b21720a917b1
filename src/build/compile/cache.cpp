#include "build/compile/cache.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "build/compile/device_libs_path.h"
#include "build/compile/message.h"
#include "support/file.h"
#include "support/text.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_digits = 64;

// A flag may name a file to read or write, which a cache hit would not do.
bool may_name_a_file(std::string_view flag) {
  const std::string_view value = flag.substr(flag.find('=') + 1);
  std::error_code ignored;
  return flag.starts_with('@') || value.find('/') != std::string_view::npos ||
         fs::exists(value, ignored);
}

}  // namespace

std::string digest(std::string_view bytes) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

std::string identity_of(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return "absent;";
  return cat(status.st_ino, ' ', status.st_size, ' ', status.st_ctim.tv_sec, ' ',
             status.st_ctim.tv_nsec, ';');
}

CacheEntry::CacheEntry(const Job& job, const std::string& worker_path) {
  const fs::path folder = job.use_cache ? cache_folder() : "";
  if (folder.empty() || std::ranges::any_of(job.llvm_flags, may_name_a_file)) return;

  std::string everything = encode(job) + identity_of(worker_path);
  for (const fs::path libraries : job.device_libs_folders) {
    for (const char* file : device_libs_files) everything += identity_of(libraries / file);
  }
  const std::string key = digest(everything);
  path_ = folder / key.substr(0, 2) / key.substr(2);
}

std::optional<Outcome> CacheEntry::load() const {
  if (path_.empty()) return std::nullopt;
  const Result<std::string> file = read_file(path_);
  if (!file || file->size() < digest_digits) return std::nullopt;
  const std::string_view body = std::string_view(file.value()).substr(digest_digits);
  if (!file->starts_with(digest(body))) return std::nullopt;
  utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
  return decode_outcome(body);
}

void CacheEntry::save(const Outcome& outcome) const {
  if (path_.empty() || outcome.error || !outcome.is_cacheable) return;
  if (!make_private(fs::path(path_).parent_path())) return;
  const std::string body = encode(outcome);
  if (write_file(path_, as_bytes(digest(body) + body)))
    note_new_cache_entry(digest_digits + body.size());
}

}  // namespace wavekiln
