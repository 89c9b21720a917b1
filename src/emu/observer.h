// How checkers and tracers attach to the emulator. An observer adds steps of its own to a kernel as
// it is translated, so a kernel that has none runs exactly the steps that it otherwise would.
#pragma once

#include <memory>
#include <span>

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

class Launch;

using GroupId = std::array<u32, 3>;

// Follows the workgroups that one set of waves runs, one after another, on one thread.
class GroupObserver {
 public:
  virtual ~GroupObserver() = default;

  // The waves have their first registers.
  virtual void start(const GroupId& id) = 0;
  // The launch ends with this report, which the observer may make more exact.
  virtual void explain(Diagnostic& report, const Fault& fault, const Wave& wave) = 0;
};

class KernelObserver {
 public:
  virtual ~KernelObserver() = default;

  // Has to call the lowering, and may emit steps around it.
  virtual void lower(Emitter& emitter, const Lowering& lowering) = 0;
  // May replace a step that fills in Wave::access by one that also looks at it.
  virtual Step watch_locator(Emitter& emitter, const Step& locator) = 0;
  virtual void note_launch(const Launch& launch) = 0;
  // It may set each Wave::observed.
  virtual std::unique_ptr<GroupObserver> observe(const Launch& launch, std::span<Wave> waves) = 0;
};

}  // namespace wavekiln::emu
