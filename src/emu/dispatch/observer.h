// How checkers and tracers attach to the emulator. An observer is a pass that adds micro-ops of its
// own, its *probes*, so a kernel that has none pays nothing.
#pragma once

#include <memory>

#include "emu/interpreter/wave.h"
#include "emu/ir/block.h"
#include "emu/ir/fault.h"

namespace wavekiln::emu {

class CodeMap;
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

  virtual void add_probes(Block& block, const CodeMap& code) = 0;

  virtual void note_launch(const Launch& launch) = 0;

  // It may set each Wave::observed.
  virtual std::unique_ptr<GroupObserver> observe(const Launch& launch, std::span<Wave> waves) = 0;
};

}  // namespace wavekiln::emu
