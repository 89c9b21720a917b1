#include "emu/jit/region.h"

#include <algorithm>

#include "emu/jit/forecast.h"

namespace wavekiln::emu::jit {
namespace {

constexpr u32 most_samples = 64;
constexpr u32 failures_per_audit = 256;
constexpr u32 passes_per_audit = 4096;
constexpr u32 least_successes_per_failure = 16;

std::set<Row> unchanged_address_rows(const RegionPlan& plan) {
  std::set<Row> found;
  const auto for_each_operation = [&](auto visit) {
    for (const Segment& segment : plan.segments) std::ranges::for_each(segment.operations, visit);
  };
  for_each_operation([&](const Operation& operation) {
    if (operation.gathers())
      found.insert({operation.operands[0].place.first, operation.operands[1].place.first});
  });
  for_each_operation([&](const Operation& operation) {
    std::erase_if(found, [&](Row row) { return operation.dst.overlaps(rows(row)); });
  });
  return found;
}

}  // namespace

Region::Region(Compiler& compiler, RegionPlan plan)
    : compiler_(compiler), plan_(std::move(plan)), uniform_rows_(unchanged_address_rows(plan_)) {
  for (const Node* exit : plan_.area.exits) {
    exits_.push_back({.run = for_host(jump.handlers, compiler.simd()),
                      .scalar = {constant(exit->pc)},
                      .address = exit->address});
  }
}

const Step* Region::run(Wave& wave, const Step& step) {
  if (wave.exec() == 0 || is_given_up()) return nullptr;
  if (stage_ == Stage::observed) take_sample(wave, step);
  const Handler code = commission_.code();
  if (code == nullptr) {
    if (commission_.answer() == Commission::Answer::none) stage_ = Stage::given_up;
    return nullptr;
  }
  const GroupsRun run = run_in_groups(wave, step, plan_.outline, code);
  if (run.exit == NarrowGroup::gave_up) {
    count_failure();
    return nullptr;
  }
  if (is_time_to_count(wave)) count_success(run);
  return &exits_[run.exit];
}

void Region::take_sample(const Wave& wave, const Step& step) {
  const std::scoped_lock lock(mutex_);
  if (stage_ != Stage::observed) return;
  std::erase_if(uniform_rows_, [&](Row row) {
    const Lanes& lanes = wave.rows[row];
    bool differs = false;
    for_each_lane_in(wave.exec(), [&](unsigned lane) {
      differs |= lanes[lane] != lanes[first_lane(wave.exec())];
    });
    return differs;
  });
  if (++samples_ < most_samples && !compiler_.is_tested()) return;
  commission_.open(compiler_, request(wave.lane_count()), step);
  stage_ = Stage::open;
}

Request Region::request(u8 lane_count) const {
  Request request{.shape = {compiler_.simd(), lane_count}, .region = plan_.outline};
  for (const Segment& segment : plan_.segments) {
    Recipe& recipe = request.segments.emplace_back(Forecast(segment, request.shape).recipe());
    for (Operation& operation : recipe.operations) {
      if (operation.gathers() && uniform_rows_.contains(operation.operands[0].place.first) &&
          uniform_rows_.contains(operation.operands[1].place.first))
        operation.layout = Layout::strided;
    }
  }
  return request;
}

// A pass takes a group longer than it takes each part of a whole wave, so groups must save some.
void Region::count_success(const GroupsRun& run) {
  count_loosely(successes_, runs_per_count);
  const u64 passes = count_loosely(passes_, run.passes);
  const u64 otherwise = count_loosely(passes_of_whole_waves_, run.passes_of_whole_wave);
  if (otherwise < passes_per_audit) return;
  if (5 * passes > 4 * otherwise && !compiler_.is_tested()) stage_ = Stage::given_up;
  passes_ = passes_of_whole_waves_ = 0;
}

// Chains cope better with whatever makes it fail, since they can be made again with more caution.
void Region::count_failure() {
  if (count_loosely(failures_) < failures_per_audit) return;
  if (successes_ < least_successes_per_failure * failures_per_audit) stage_ = Stage::given_up;
  successes_ = failures_ = 0;
}

}  // namespace wavekiln::emu::jit
