#include "emu/jit/segment.h"

#include <algorithm>

#include "emu/interpreter/guard.h"
#include "emu/ir/fault.h"

namespace wavekiln::emu::jit {
namespace {

// A segment is hot when interpreting it has taken about as long as compiling it would.
u32 hot_runs_for(std::size_t operation_count) { return 30'000 + 600'000 / operation_count; }

const Step* fused_segment(Wave& wave, const Step& step) {
  return step.next() + (step.data_as<Segment>().run(wave, step) ? step.offset : 0);
}

}  // namespace

const Primitive& fused = plain<fused_segment>;

Segment::Segment(Compiler& compiler, Request request)
    : hot_runs_(hot_runs_for(request.operations.size())),
      compiler_(compiler),
      request_(std::move(request)),
      overwritten_inputs_(overwritten_inputs(request_.operations)) {
  // Progressions hold only while all the lanes are active.
  if (std::ranges::none_of(request_.operations, &Operation::follows_progression)) return;
  for (auto& by_exec : versions_) by_exec[false].runs = hot_runs_;
}

bool Segment::reach(Wave* wave, u64 address, u32 bytes, u32 region_hint) {
  const Step load{.region_hint = static_cast<u8>(region_hint)};
  return look_up_region(*wave, load, address, bytes) != nullptr;
}

bool Segment::warm_up(Wave& wave, const Step& step, Version& version) const {
  const bool must_wait = compiler_.policy() == Policy::always;
  if (!must_wait) {
    // A count that another thread overwrites does no harm, and a locked add would be slow.
    const u32 runs = version.runs.load(std::memory_order_relaxed) + 1;
    version.runs.store(runs, std::memory_order_relaxed);
    if (runs < hot_runs_ || version.is_ordered.exchange(true)) return false;
  }
  Request request = request_;
  request.shape.simd = compiler_.simd();
  request.shape.is_all_active = wave.is_all_active();
  if (&version != &versions_[true][wave.is_all_active()]) request.shape.repeats_on = {};
  must_wait ? wait_for_code(request, step, version) : order_in_background(request, version);
  return must_wait && run(wave, step);
}

// The kernel may be unloaded before the code comes.
void Segment::order_in_background(const Request& request, Version& version) const {
  compiler_.submit(request, [kept = shared_from_this(), &version](const Result<Code>& code) {
    if (code) version.code.store(code.value(), std::memory_order_release);
  });
}

void Segment::wait_for_code(const Request& request, const Step& step, Version& version) const {
  const auto promise = std::make_shared<std::promise<Result<Code>>>();
  compiler_.submit(request, [promise](const Result<Code>& code) { promise->set_value(code); });
  const Result<Code> code = promise->get_future().get();
  if (!code) {
    throw Fault{.rule = "no-compiler",
                .what = "could not be compiled for the host: " + code.error().message,
                .fix = "unset WAVEKILN_EMU_JIT",
                .address = step.address};
  }
  version.code.store(code.value(), std::memory_order_release);
}

void Segment::restore_inputs(Wave& wave) const {
  for (Row kept = row::first_temporary; const Row input : overwritten_inputs_) {
    wave.rows[row::staging] = wave.rows[kept++];
    wave.merge(wave, input, 1);
  }
}

}  // namespace wavekiln::emu::jit
