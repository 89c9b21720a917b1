// What gfx1250's named barriers let each wave know of the others' accesses to LDS. A wave that
// waits learns all that the waves which signalled in that round had known.
//
// It hears of each instruction before that runs, and so sees a round's end only at the next call.
#pragma once

#include "emu/interpreter/barriers.h"
#include "observe/site.h"

namespace wavekiln::observe {

inline constexpr unsigned most_waves = 32;

// A time on the clock of LdsRaces for each wave.
using WaveClocks = std::array<u32, most_waves>;

class NamedBarrierOrder {
 public:
  // For each wave, the times before which its own accesses, and its loads into LDS, are done.
  struct Knowledge {
    WaveClocks accesses{};
    WaveClocks loads_into_lds{};

    void add(const Knowledge& other);
  };

  // The wave is about to run an instruction on a named barrier, with its own work done up to there.
  void note(const Wave& wave, const Site& site, u32 accesses, u32 loads_into_lds);
  const Knowledge& known_to(const Wave& wave);

 private:
  struct Member {
    Knowledge known;
    std::optional<Knowledge> offered;  // By rounds that it has not waited for.
    bool is_waiting = false;
  };

  void settle(const Wave& wave);

  std::array<Member, most_waves> members_{};
  std::array<Knowledge, emu::NamedBarriers().size()> rounds_{};
  unsigned last_signalled_ = 0;
};

}  // namespace wavekiln::observe
