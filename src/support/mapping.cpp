#include "support/mapping.h"

#include <sys/mman.h>

#include <algorithm>

#include "support/file.h"
#include "support/text.h"

namespace wavekiln {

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

std::size_t accessible_bytes(const void* address, std::size_t size, bool for_writing) {
  const Result<std::string> maps = read_file("/proc/self/maps");
  if (!maps) return size;
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  std::uintptr_t end = start;
  // Each line starts "low-high rwxp", and they are in order of address.
  for (const std::string_view line : split(maps.value(), '\n')) {
    if (line.empty()) break;
    std::uintptr_t low = 0;
    std::uintptr_t high = 0;
    const char* dash = std::from_chars(line.begin(), line.end(), low, 16).ptr;
    const char* space = std::from_chars(dash + 1, line.end(), high, 16).ptr;
    if (low <= end && end < high && space[for_writing ? 2 : 1] != '-') end = high;
  }
  return std::min<std::size_t>(size, end - start);
}

}  // namespace wavekiln
