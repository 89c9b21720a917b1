#include "support/cache.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "support/file.h"
#include "support/host.h"
#include "support/text.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t default_limit = std::uint64_t{1} << 30;

constexpr std::size_t digest_digits = 64;

struct Entry {
  fs::file_time_type used_at;
  std::uint64_t bytes;
  fs::path path;
};

std::uint64_t on_disk(std::uint64_t bytes) { return align_up(bytes, 4096); }

// Others may be adding and removing some meanwhile.
std::vector<Entry> list_entries() {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::recursive_directory_iterator at(cache_folder(), error), end; at != end;
       at.increment(error)) {
    if (at.depth() == 0 && at->path().filename().string().size() != 2)
      at.disable_recursion_pending();
    const std::uint64_t bytes = at.depth() == 1 ? at->file_size(error) : 0;
    if (at.depth() == 1 && !error)
      entries.push_back({at->last_write_time(error), on_disk(bytes), at->path()});
  }
  return entries;
}

// Gives how much is left.
std::uint64_t shrink_to(std::uint64_t most) {
  std::vector<Entry> entries = list_entries();
  std::ranges::sort(entries, std::greater(), &Entry::used_at);
  std::uint64_t kept = 0;
  for (const Entry& entry : entries) {
    std::error_code ignored;
    if (kept + entry.bytes <= most || !fs::remove(entry.path, ignored)) kept += entry.bytes;
  }
  return kept;
}

void note_new_entry(std::uint64_t bytes) {
  const Descriptor file(
      open((cache_folder() / "size").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file || flock(file.get(), LOCK_EX) != 0) return;
  const Result<std::uint64_t> chosen = cache_limit();
  const std::uint64_t limit = chosen ? chosen.value() : default_limit;
  const Result<std::string> text = read_file(file.path());
  const auto before = parse_number<std::uint64_t>(text ? trim(text.value()) : "");
  const bool has_room = before && fits(*before, on_disk(bytes), limit);
  // Going well below the limit spares the next builds the search.
  const std::uint64_t total = has_room ? *before + on_disk(bytes) : shrink_to(limit - limit / 8);
  const std::string line = cat(total, '\n');
  std::ignore = ftruncate(file.get(), 0) == 0 && file.write_all(as_bytes(line));
}

fs::path path_of(const std::string& key) {
  return cache_folder() / key.substr(0, 2) / key.substr(2);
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

std::optional<std::string> load_from_cache(const std::string& key) {
  if (cache_folder().empty()) return std::nullopt;
  const fs::path path = path_of(key);
  const Result<std::string> file = read_file(path);
  if (!file || file->size() < digest_digits) return std::nullopt;
  std::string contents = file->substr(digest_digits);
  if (!file->starts_with(digest(contents))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return contents;
}

void save_in_cache(const std::string& key, std::string_view contents) {
  if (cache_folder().empty()) return;
  const fs::path path = path_of(key);
  if (make_private(path.parent_path()) &&
      write_file(path, as_bytes(cat(digest(contents), contents))))
    note_new_entry(digest_digits + contents.size());
}

fs::path cache_folder() {
  if (const fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute()) {
    return base / "wavekiln";
  }
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "wavekiln";
}

bool make_private(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(cache_folder(), error);
  if (!error) fs::permissions(cache_folder(), fs::perms::owner_all, error);
  if (!error) fs::create_directories(folder, error);
  return !error;
}

Result<std::uint64_t> cache_limit() {
  const std::string text = environment("WAVEKILN_CACHE_MIB");
  if (text.empty()) return default_limit;
  if (const auto mebibytes = parse_number<std::uint32_t>(text))
    return std::uint64_t{*mebibytes} << 20;
  return Diagnostic{Status::invalid_argument, "bad-option",
                    cat("WAVEKILN_CACHE_MIB is ", quote(text)), "set it to a whole number of MiB"};
}

CacheUsage cache_usage() {
  CacheUsage usage;
  for (const Entry& entry : list_entries()) usage = {usage.entries + 1, usage.bytes + entry.bytes};
  return usage;
}

Result<> clear_cache() {
  std::error_code error;
  // The folder itself may be a link, or a mount point.
  for (fs::directory_iterator at(cache_folder(), error), end; !error && at != end;) {
    fs::remove_all(at->path(), error);
    if (!error) at.increment(error);
  }
  if (!error || error == std::errc::no_such_file_or_directory) return {};
  return Diagnostic{Status::system_error, "cannot-write",
                    cat("cannot empty ", quote(cache_folder().string()), ": ", error.message()),
                    "check its permissions"};
}

}  // namespace wavekiln
