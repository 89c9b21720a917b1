// A *segment* is a run of instructions that the JIT can turn into one piece of host code. The
// interpreter takes one micro-op through all the lanes, and writes each result to a row. That code
// takes a *batch* of a few lanes through all the micro-ops, with the results in the host's
// registers.
//
// A micro-op `fused` stands before the segment's own. It counts the waves that pass until the
// segment is hot. Once there is code, it runs that and skips the others. Whenever the code cannot
// be sure to give the interpreter's result, it gives up, and they run as before.
#pragma once

#include <atomic>
#include <memory>

#include "emu/jit/compiler.h"

namespace wavekiln::emu::jit {

class Segment : public std::enable_shared_from_this<Segment> {
 public:
  // Each version of the code fills in the rest of the request's shape.
  Segment(Compiler& compiler, Request request);

  // Whether it has done the work of the micro-ops.
  bool run(Wave& wave, const Step& step) const {
    Version& version = versions_[is_loop(step)][wave.is_all_active()];
    const Code code = version.code.load(std::memory_order_acquire);
    if (code == nullptr)
      return version.runs.load(std::memory_order_relaxed) < hot_runs_ &&
             warm_up(wave, step, version);
    const Ending ending = code(&wave, &wave.memory, &wave, reach, &wave.turn.branches_left);
    if (ending == Ending::abandoned) [[unlikely]] {
      restore_inputs(wave);
    }
    return ending == Ending::done;
  }

 private:
  struct Version {
    std::atomic<Code> code = nullptr;
    std::atomic<u32> runs = 0;
    std::atomic<bool> is_ordered = false;
  };

  [[nodiscard]] bool is_loop(const Step& step) const {
    return request_.shape.repeats_on &&
           std::atomic_ref(step.next()[step.offset].target).load(std::memory_order_relaxed) ==
               &step;
  }

  static bool reach(Wave* wave, u64 address, u32 bytes, u32 region_hint);
  bool warm_up(Wave& wave, const Step& step, Version& version) const;
  void order_in_background(const Request& request, Version& version) const;
  void wait_for_code(const Request& request, const Step& step, Version& version) const;
  void restore_inputs(Wave& wave) const;

  // By whether it is a whole loop, and then by whether all the lanes are active.
  mutable std::array<std::array<Version, 2>, 2> versions_;
  u32 hot_runs_;
  Compiler& compiler_;
  Request request_;
  std::vector<Row> overwritten_inputs_;
};

// Its data is a Segment, and its offset the number of micro-ops in that.
extern const Primitive& fused;

}  // namespace wavekiln::emu::jit
