#pragma once

#include "observe/allocations.h"
#include "observe/recording.h"
#include "support/file.h"

namespace wavekiln::observe {

struct Submission;

// What only the runtime knows of a launch.
struct HostSide {
  pid_t thread;                               // The one that asked for it.
  std::function<std::string()> take_printed;  // What kernels have printed since the last call.
  // Null unless races are looked for.
  const Submission* submission = nullptr;
  bool is_ordered_by_stream = true;  // Or else by another runtime, in ways that are not followed.
};

// Writes this process's recording.
class Recorder {
 public:
  struct Subject {
    const Launch& launch;
    u64 number;
    const HostSide& host;
    const Allocations& allocations;
  };

  explicit Recorder(std::string folder) : folder_(std::move(folder)) {}

  // `outcome` is null before the launch.
  Result<> record(const Subject& subject, const Result<>* outcome);

 private:
  struct Variable {
    Snapshot::Buffer buffer;
    u64 address;
  };

  Result<> add_allocations(Snapshot& snapshot, const Subject& subject);
  Result<> add_variables(Snapshot& snapshot, const LoadedImages& images);
  const std::vector<Variable>& variables_of(const LoadedImages::Entry& entry);
  Result<> write(const Snapshot& snapshot);

  std::string folder_;
  std::mutex mutex_;
  Descriptor file_;
  // Each buffer as it was last recorded.
  std::map<u64, Mapping> allocation_copies_;
  std::map<std::string, Mapping> variable_copies_;
  std::map<std::pair<const LoadedImages*, u64>, std::vector<Variable>> variables_;  // By image.
  std::map<std::string, unsigned> name_counts_;
};

}  // namespace wavekiln::observe
