#include "observe/ledger.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>

#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

constexpr std::string_view ledger_suffix = ".ledger";
constexpr std::string_view gap_suffix = ".gap";

using Tallies = std::array<std::uint64_t, sizeof(Ledger) / sizeof(std::uint64_t)>;

Diagnostic lost(const std::string& path, std::string_view reason) {
  return {Status::system_error, "unwatched",
          cat("cannot use the record of the run in ", quote(path), ": ", reason),
          "set TMPDIR to a folder that has room, and that the program leaves alone"};
}

}  // namespace

Result<Ledger*> open_ledger(const std::string& stem) {
  const std::string path = cat(stem, ledger_suffix);
  TRY(write_file(path, Bytes(sizeof(Ledger))));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* page = mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (page == MAP_FAILED) return lost(path, errno_text());
  return static_cast<Ledger*>(page);
}

void note_gap(const std::string& folder, std::string_view reason) {
  if (!folder.empty()) mkdir(cat(folder, '/', reason, gap_suffix).c_str(), 0700);
}

Result<Totals> Totals::read(const std::string& folder) {
  Tallies sums{};
  std::vector<std::string> gaps;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == gap_suffix) gaps.push_back(entry.path().stem());
    if (entry.path().extension() != ledger_suffix) continue;
    const std::string bytes = TRY(read_file(entry.path()));
    if (bytes.size() != sizeof sums) return lost(entry.path(), "it is damaged");
    std::ranges::transform(sums, load<Tallies>(bytes.data()), sums.begin(), std::plus());
  }
  if (error) return lost(folder, error.message());
  return Totals{std::bit_cast<LedgerOf<std::uint64_t>>(sums), std::move(gaps)};
}

}  // namespace wavekiln::observe
