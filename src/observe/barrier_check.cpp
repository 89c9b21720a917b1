#include "observe/barrier_check.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

constexpr const char* fix = "move the barrier to where every work-item of the workgroup reaches it";

}  // namespace

void BarrierCheck::arrive(const Wave& wave, const Site& site) {
  const Group& group = *wave.observed->group;
  if (const LaneMask absent = wave.observed->registers.launched_lanes() & ~wave.exec()) {
    group.report(Rule::divergent_barrier, {&site, wave.number, first_lane(absent)}, [&] {
      return Problem{cat("reached a barrier without ", count_of(std::popcount(absent), "lane"),
                         " of the wave"),
                     fix};
    });
  }

  Arrival& first = first_[wave.turn.barriers_signalled % first_.size()];
  if (wave.turn.barriers_signalled == count_) {
    ++count_;
    first = {&site, wave.number};
    for (const Wave& other : wave.shared.group) {
      if (other.turn.state == Turn::State::finished) return report_absent(other, first, nullptr);
    }
  } else if (first.site != &site) {
    group.report(Rule::divergent_barrier, {&site, wave.number, first_lane(wave.exec())}, [&] {
      return Problem{
          .what = cat("reached one barrier while wave ", first.wave, " waits at another"),
          .fix = fix,
          .other_role = "the other barrier is",
          .other = {first.site, first.wave}};
    });
  }
}

void BarrierCheck::end(const Wave& wave, const Site& site) {
  if (wave.turn.barriers_signalled < count_)
    report_absent(wave, first_[wave.turn.barriers_signalled % first_.size()], &site);
}

void BarrierCheck::report_absent(const Wave& absent, const Arrival& first, const Site* end) {
  absent.observed->group->report(Rule::divergent_barrier, {first.site, first.wave, 0}, [&] {
    return Problem{
        .what = cat("has a barrier that wave ", absent.number, " ended without reaching"),
        .fix = fix,
        .other_role = "that wave ended",
        .other = {end, absent.number}};
  });
}

}  // namespace wavekiln::observe
