// One run's recordings, indexed so that any buffer can be read as it was at any moment.
#pragma once

#include <deque>
#include <map>

#include "observe/recording.h"
#include "support/mapped_file.h"

namespace wavekiln::cli {

class ProcessHistory {
 public:
  using Snapshot = observe::Snapshot;
  using Moment = std::size_t;  // A snapshot's place in the recording.

  explicit ProcessHistory(MappedFile recording);

  [[nodiscard]] const std::vector<Snapshot>& snapshots() const { return snapshots_; }
  [[nodiscard]] std::optional<std::uint64_t> size_of(const std::string& buffer) const;
  [[nodiscard]] std::uint64_t address_of(const std::string& buffer) const {
    return buffers_.at(buffer).address;
  }
  [[nodiscard]] const std::byte* chunk(const std::string& buffer, std::uint64_t offset,
                                       Moment moment) const;

 private:
  struct Buffer {
    std::uint64_t size = 0;
    std::uint64_t address = 0;
    std::map<std::pair<std::uint64_t, Moment>, const std::byte*> chunks;  // By offset, then time.
  };

  MappedFile recording_;
  std::vector<Snapshot> snapshots_;
  std::map<std::string, Buffer> buffers_;
};

struct RecordedLaunch {
  // The process, the thread's rank in it, and the launch's number in that thread. Threads race, so
  // this, and not the order of all launches, is what two runs have in common.
  using Place = std::array<std::size_t, 3>;

  const ProcessHistory* process = nullptr;
  Place place{};
  ProcessHistory::Moment start = 0;
  std::optional<ProcessHistory::Moment> end{};  // None if the program died meanwhile.

  [[nodiscard]] const observe::Snapshot& before() const { return process->snapshots()[start]; }
};

struct RunHistory {
  std::deque<ProcessHistory> processes;
  std::vector<RecordedLaunch> launches;  // In the order in which they started.

  static Result<RunHistory> read(const std::string& folder);
};

}  // namespace wavekiln::cli
