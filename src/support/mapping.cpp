#include "support/mapping.h"

#include <sys/mman.h>

#include <algorithm>

#include "support/file.h"
#include "support/text.h"

namespace wavekiln {

namespace {

// In the order of their addresses.
std::vector<MappedRange> readable_ranges(std::string_view maps) {
  std::vector<MappedRange> ranges;
  // Each line starts "low-high rwxp".
  for (const std::string_view line : split(maps, '\n')) {
    if (line.empty()) break;
    MappedRange range{};
    const char* dash = std::from_chars(line.begin(), line.end(), range.low, 16).ptr;
    const char* space = std::from_chars(dash + 1, line.end(), range.high, 16).ptr;
    range.is_writable = space[2] != '-';
    if (space[1] == '-') continue;
    const bool goes_on = !ranges.empty() && ranges.back().high == range.low &&
                         ranges.back().is_writable == range.is_writable;
    (goes_on ? ranges.back() : ranges.emplace_back(range)).high = range.high;
  }
  return ranges;
}

}  // namespace

Result<Mapping> Mapping::create(std::size_t size, void* hint) {
  Mapping mapping;
  if (size == 0) return mapping;
  void* pages =
      mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    return Diagnostic{Status::out_of_memory, "out-of-memory",
                      cat("cannot allocate ", count_of(size, "byte"), ": ", errno_text()),
                      "free memory, or raise the process's memory limit or vm.max_map_count"};
  }
  mapping.bytes_ = {static_cast<std::byte*>(pages), size};
  return mapping;
}

void Mapping::prefer_huge_pages() const {
  constexpr std::size_t huge_page_bytes = 2 << 20;
  if (bytes_.size() >= huge_page_bytes) madvise(bytes_.data(), bytes_.size(), MADV_HUGEPAGE);
}

void Mapping::discard() const {
  if (!bytes_.empty()) madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED);
}

bool Mapping::make_executable() const {
  return mprotect(bytes_.data(), bytes_.size(), PROT_READ | PROT_EXEC) == 0;
}

Mapping::~Mapping() {
  // It fails if the hole would split a mapping, and the process has as many as it may.
  if (!bytes_.empty() && munmap(bytes_.data(), bytes_.size()) != 0) discard();
}

std::optional<MappedRange> mapped_range_around(std::uintptr_t address) {
  const Result<std::string> maps = read_file("/proc/self/maps");
  for (const MappedRange& range : readable_ranges(maps ? maps.value() : "")) {
    if (range.low <= address && address < range.high) return range;
  }
  return std::nullopt;
}

bool is_mapped(const void* address, std::size_t size) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(address) % 4096;
  return msync(const_cast<char*>(static_cast<const char*>(address)) - into_page, size + into_page,
               MS_ASYNC) == 0;
}

std::size_t accessible_bytes(const void* address, std::size_t size, bool for_writing) {
  const Result<std::string> maps = read_file("/proc/self/maps");
  if (!maps) return size;
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  std::uintptr_t end = start;
  for (const auto& [low, high, is_writable] : readable_ranges(maps.value())) {
    if (low <= end && end < high && (is_writable || !for_writing)) end = high;
  }
  return std::min<std::size_t>(size, end - start);
}

}  // namespace wavekiln
