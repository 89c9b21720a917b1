#include "observe/barrier_check.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

constexpr const char* fix = "move the barrier to where every work-item of the workgroup reaches it";

}  // namespace

void BarrierCheck::start() {
  waves_ = {};
  has_ended_wave_ = false;
}

void BarrierCheck::arrive(const Wave& wave, const Site& site) {
  Progress& own = waves_[wave.number];
  own.access_before_barrier = std::exchange(own.last_access, nullptr);
  own.barrier = &site;
  const LaneMask absent = wave.observed->registers.launched_lanes() & ~wave.exec();
  if ((absent & ~own.absent_lanes) != 0) own.partial_barrier = &site;
  own.absent_lanes |= absent;
}

void BarrierCheck::end(const Wave& wave) { waves_[wave.number].has_ended = has_ended_wave_ = true; }

// A wave has skipped a barrier if it ended with an access that the others make only after that one.
void BarrierCheck::look_for_skips(const Wave& wave, const Site& site) {
  const Group& group = *wave.observed->group;
  Progress& own = waves_[wave.number];
  if (const LaneMask back = own.absent_lanes & wave.exec()) {
    group.report(
        Rule::divergent_barrier, {own.partial_barrier, wave.number, first_lane(back)}, [&] {
          return Problem{.what = cat("reached a barrier without ",
                                     count_of(std::popcount(back), "lane"), " of the wave"),
                         .fix = fix,
                         .other_role = "they go on",
                         .other = {&site, wave.number}};
        });
    own.absent_lanes = 0;
  }
  if (own.access_before_barrier == &site) return;
  for (const Wave& other : wave.shared.group) {
    const Progress& theirs = waves_[other.number];
    if (!theirs.has_ended || theirs.last_access != &site ||
        other.turn.barriers_signalled >= wave.turn.barriers_signalled)
      continue;
    return group.report(
        Rule::divergent_barrier, {own.barrier, wave.number, first_lane(wave.exec())}, [&] {
          return Problem{
              .what = cat("has a barrier that wave ", other.number, " went past without reaching"),
              .fix = fix,
              .other_role = "that wave went on",
              .other = {&site, other.number}};
        });
  }
}

}  // namespace wavekiln::observe
