#include "emu/jit/commission.h"

#include <future>

#include "emu/ir/fault.h"

namespace wavekiln::emu::jit {
namespace {

// Code is hot when interpreting it has taken about as long as compiling it would.
u32 runs_per_vote_for(const Request& request) {
  std::size_t step_count = 0;
  for (const Recipe& segment : request.segments) step_count += segment.outline.step_count;
  return (15'000 + 400'000 / step_count) / votes_when_hot;
}

}  // namespace

void Commission::Reply::take(const Result<Handler>& made) {
  const bool has_code = made && made.value() != nullptr;
  if (has_code) code = made.value();
  answer = has_code ? Answer::code : made ? Answer::not_cached : Answer::none;
}

void Commission::open(Compiler& compiler, const Request& request, const Step& step) {
  compiler_ = &compiler;
  request_ = request.encode();
  runs_ = last_late_run_ = 0;
  next_vote_ = runs_per_vote_ = runs_per_vote_for(request);
  compiler.is_tested() ? wait_for_code(step) : order(Effort::look_up);
}

bool Commission::count_runs(const Wave& wave) {
  // At the very start of a long launch, a few runs foretell as much as many do later.
  constexpr u32 foresight = 16;
  const auto [group, group_count] = *wave.shared.progress;
  const bool has_just_begun = group < group_count / votes_when_hot / foresight;
  const u32 runs = count_loosely(runs_, runs_per_count * (has_just_begun ? foresight : 1));
  if (group >= group_count / votes_when_hot) last_late_run_.store(runs, std::memory_order_relaxed);
  const Answer known = answer();
  return known == Answer::not_cached ? runs >= next_vote_.load(std::memory_order_relaxed)
                                     : known != Answer::pending;
}

// Code that earns a vote early in one launch will be hot by its end, so it need not wait.
Effort Commission::vote() {
  next_vote_ += runs_per_vote_;
  const bool is_hot =
      runs_ >= votes_when_hot * runs_per_vote_ || runs_ >= last_late_run_ + runs_per_vote_;
  return is_hot ? Effort::generate : Effort::vote;
}

void Commission::order(Effort effort) {
  is_hot_ = effort == Effort::generate;
  reply_->answer = Answer::pending;
  compiler_->submit(request_, effort,
                    [reply = reply_](const Result<Handler>& made) { reply->take(made); });
}

void Commission::wait_for_code(const Step& step) {
  const auto promise = std::make_shared<std::promise<Result<Handler>>>();
  compiler_->submit(request_, Effort::generate,
                    [promise](const Result<Handler>& code) { promise->set_value(code); });
  const Result<Handler> code = promise->get_future().get();
  if (!code) {
    throw Fault{.rule = "no-compiler",
                .what = "could not be compiled for the host: " + code.error().message,
                .fix = "unset WAVEKILN_EMU_JIT",
                .address = step.address};
  }
  reply_->take(code);
}

}  // namespace wavekiln::emu::jit
