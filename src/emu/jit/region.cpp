#include "emu/jit/region.h"

#include <algorithm>

#include "emu/jit/forecast.h"

namespace wavekiln::emu::jit {
namespace {

constexpr u32 most_samples = 64;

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
    if (!audit_.count_failure()) stage_ = Stage::given_up;
    return nullptr;
  }
  if (is_time_to_count(wave) && !audit_.count_successes(run) && !compiler_.is_tested())
    stage_ = Stage::given_up;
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

}  // namespace wavekiln::emu::jit
