// Saves the launches that `run --capture` asks for.
//
// A capture has only the memory that the kernel can reach. That is found as a garbage collector
// would find it: from the arguments and the module's variables, through every word that holds an
// address within an allocation.
#pragma once

#include <map>
#include <mutex>

#include "observe/allocations.h"
#include "observe/capture/capture.h"
#include "observe/options.h"

namespace wavekiln::observe {

class Capturer {
 public:
  Capturer(const Options& options, const Allocations& allocations)
      : options_(options), allocations_(allocations) {}

  // Runs the launch, and saves it if it is wanted.
  Result<> capture(const Launch& launch, const std::function<Result<>()>& run);

 private:
  bool wants(const KernelMetadata& kernel);
  [[nodiscard]] Result<> save(const Capture& capture, ByteView code) const;

  const Options& options_;
  const Allocations& allocations_;
  std::mutex mutex_;
  std::map<std::string, u64> launches_;  // By kernel.
};

}  // namespace wavekiln::observe
