#pragma once

#include "checkers/allocations.h"
#include "checkers/recording.h"
#include "support/file.h"

namespace wavekiln::checkers {

// Writes this process's recording. Launches must not overlap.
class Recorder {
 public:
  explicit Recorder(std::string folder) : folder_(std::move(folder)) {}

  // `outcome` is null before the launch.
  Result<> record(const Launch& launch, const Allocations& allocations, const Result<>* outcome);

 private:
  using Copies = std::map<std::string, Mapping>;

  Result<> add(Snapshot& snapshot, Snapshot::Buffer buffer, u64 address, Copies& kept);
  Result<> write(const Snapshot& snapshot);

  std::string folder_;
  Descriptor file_;
  Copies copies_;  // Each buffer as it was last recorded.
};

}  // namespace wavekiln::checkers
