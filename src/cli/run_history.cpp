#include "cli/run_history.h"

#include "support/file.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

void add_launches(RunHistory& run) {
  const ProcessHistory& process = run.processes.back();
  std::map<std::uint64_t, RecordedLaunch::Place> next_places;  // By thread.
  for (const observe::Snapshot& snapshot : process.snapshots()) next_places[snapshot.thread];
  for (std::size_t rank = 0; auto& [thread, place] : next_places)
    place = {run.processes.size(), rank++, 0};

  std::map<std::uint64_t, std::size_t> by_number;
  for (ProcessHistory::Moment moment = 0; moment < process.snapshots().size(); ++moment) {
    const observe::Snapshot& snapshot = process.snapshots()[moment];
    const auto [known, is_start] = by_number.try_emplace(snapshot.number, run.launches.size());
    if (is_start) {
      run.launches.push_back({&process, next_places[snapshot.thread], moment});
      ++next_places[snapshot.thread].back();
    } else {
      run.launches[known->second].end = moment;
    }
  }
}

}  // namespace

ProcessHistory::ProcessHistory(MappedFile recording) : recording_(std::move(recording)) {
  ByteView left = recording_.bytes();
  while (std::optional<Snapshot> snapshot = Snapshot::decode(left)) {
    for (const Snapshot::Buffer& buffer : snapshot->buffers) {
      Buffer& known = buffers_[buffer.name];
      known.size = buffer.size;
      known.address = buffer.address;
      for (const auto& [offset, bytes] : buffer.changes)
        known.chunks[{offset, snapshots_.size()}] = bytes.data();
    }
    snapshots_.push_back(std::move(*snapshot));
  }
}

std::optional<std::uint64_t> ProcessHistory::size_of(const std::string& buffer) const {
  const auto found = buffers_.find(buffer);
  return found != buffers_.end() ? std::optional(found->second.size) : std::nullopt;
}

const std::byte* ProcessHistory::chunk(const std::string& buffer, std::uint64_t offset,
                                       Moment moment) const {
  static constexpr std::array<std::byte, observe::chunk_bytes> zeros{};
  const auto& chunks = buffers_.at(buffer).chunks;
  const auto later = chunks.upper_bound({offset, moment});
  const bool was_written = later != chunks.begin() && std::prev(later)->first.first == offset;
  return was_written ? std::prev(later)->second : zeros.data();
}

Result<RunHistory> RunHistory::read(const std::string& folder) {
  RunHistory run;
  for (unsigned index = 0; file_exists(observe::recording_path(folder, index)); ++index) {
    run.processes.emplace_back(TRY(MappedFile::open(observe::recording_path(folder, index))));
    add_launches(run);
  }
  return run;
}

}  // namespace wavekiln::cli
