// Joins the emulator to the timing model: it has each launch sampled, and sums what is predicted.
#pragma once

#include <map>
#include <mutex>

#include "emu/dispatch/machine.h"
#include "observe/options.h"

namespace wavekiln::profile {
struct KernelProfile;
}

namespace wavekiln::observe {

class Profiler {
 public:
  explicit Profiler(const Options& options) : options_(options) {}

  // Adds its probes to those of `others`, which must give each wave its Wave::observed. The card's
  // name is empty if the device is only a target.
  std::unique_ptr<emu::KernelObserver> watch(const KernelMetadata& kernel, std::string_view card,
                                             std::unique_ptr<emu::KernelObserver> others);

  // It follows KernelObserver::note_launch. `run` runs the launch to its end.
  Result<> profile(emu::Machine& machine, const emu::Launch& launch,
                   const std::function<Result<>()>& run);

  // Of the kernels that have finished a launch.
  std::vector<profile::KernelProfile> profiles();

 private:
  struct Kernel;
  class Probes;

  const Options& options_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Kernel>> kernels_;
  std::map<const emu::Launch*, Kernel*> announced_;  // By note_launch, until they start.
};

}  // namespace wavekiln::observe
