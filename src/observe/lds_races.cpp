#include "observe/lds_races.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

// A stamp is, from its low bits up: the wave, the way of writing, whether other waves have done
// the same there, and the time.
enum class LdsWay : u8 { plain, atomic, compare_and_swap, from_memory };
constexpr u32 wave_bits = 0x1f;
constexpr u32 way_bits = 0x60;
constexpr u32 shared_bit = 0x80;
constexpr u32 end_of_time = 1 << 24;

constexpr u32 stamp_at(u32 time) { return time << 8; }
constexpr u32 time_of(u32 stamp) { return stamp >> 8; }
constexpr LdsWay way_of(u32 stamp) { return static_cast<LdsWay>((stamp & way_bits) >> 5); }
constexpr bool is_atomic(LdsWay way) {
  return way == LdsWay::atomic || way == LdsWay::compare_and_swap;
}

LdsWay way_of(const Site& site) {
  if (site.instruction.has(isa::loads_to_lds)) return LdsWay::from_memory;
  // Both are used with plain reads.
  if (site.info.touch == Touch::compare_and_swap || site.info.group == isa::Group::lds_barrier)
    return LdsWay::compare_and_swap;
  return site.is_atomic() ? LdsWay::atomic : LdsWay::plain;
}

// It does not queue behind the wave's own instructions for LDS.
bool overtakes_stores(const Site& site) { return site.info.unit == isa::Unit::tensor; }

struct Sweep {
  u32* writes;
  u32* reads;
  u64 base;
  unsigned shift;
  u32 stamp;
  u32 floor;  // These two are stamps.
  u32 start;

  [[nodiscard, gnu::always_inline]] u32 may_conflict(u32 other, u32 own_bits) const {
    return static_cast<u32>(other >= floor) & static_cast<u32>((other & own_bits) != stamp % 32);
  }

  // The first reader stays, so that a later one that also writes has another wave to name.
  [[nodiscard, gnu::always_inline]] u32 after_read(u32 old) const {
    const u32 kept =
        ((old ^ stamp) & wave_bits) != 0 ? old | shared_bit : stamp | (old & shared_bit);
    return old < start ? stamp : kept;
  }
};

// These two say whether any cell needs a closer look.

[[WAVEKILN_FOR_EACH_HOST]] bool stamp_reads(const Footprint& footprint, Sweep sweep) {
  u32 doubt = 0;
  footprint.for_each_run(sweep.base, sweep.shift, [&](u64 first, auto count) {
    const u32* __restrict writes = sweep.writes + first;
    u32* __restrict reads = sweep.reads + first;
    for (unsigned cell = 0; cell < count; ++cell) {
      doubt |= sweep.may_conflict(writes[cell], wave_bits | way_bits);
      reads[cell] = sweep.after_read(reads[cell]);
    }
  });
  return doubt != 0;
}

[[WAVEKILN_FOR_EACH_HOST]] bool stamp_writes_if_clear(const Footprint& footprint, Sweep sweep) {
  u32 doubt = 0;
  footprint.for_each_run(sweep.base, sweep.shift, [&](u64 first, auto count) {
    for (unsigned cell = 0; cell < count; ++cell) {
      doubt |= sweep.may_conflict(sweep.writes[first + cell], wave_bits | way_bits) |
               sweep.may_conflict(sweep.reads[first + cell], wave_bits | shared_bit);
    }
  });
  if (doubt != 0) return true;
  footprint.for_each_run(sweep.base, sweep.shift, [&](u64 first, auto count) {
    for (unsigned cell = 0; cell < count; ++cell) sweep.writes[first + cell] = sweep.stamp;
  });
  return false;
}

}  // namespace

// The closer look at one access, cell by cell.
class LdsRaces::Check {
 public:
  LdsRaces& races;
  const Horizon& horizon;
  const Sweep& sweep;
  const Wave& wave;
  const Site& site;

  void read(const Piece& piece, u64 cell) const {
    const u32 write = sweep.writes[cell];
    // A loop of compare-and-swap starts with a plain read.
    const bool is_harmless = way_of(write) == LdsWay::compare_and_swap ||
                             (writers_of(write, cell) >> wave.number & 1) != 0;
    if (!is_harmless && !is_ordered(write)) report(piece, "read", write, "wrote");
    if (overtakes_stores(site) && is_own_pending_store(write)) report_overtaking(piece, write);
    sweep.reads[cell] = sweep.after_read(sweep.reads[cell]);
  }

  void write(const Piece& piece, u64 cell, bool changes_nothing) const {
    const u32 write = sweep.writes[cell];
    const u32 read = sweep.reads[cell];
    const LdsWay way = way_of(sweep.stamp);
    if (write == sweep.stamp || (write ^ shared_bit) == sweep.stamp) return;
    sweep.writes[cell] = sweep.stamp;
    const bool follows_own_load = way == LdsWay::from_memory && (write & wave_bits) == wave.number;
    if (!is_ordered(write) && !follows_own_load && !(is_atomic(way) && is_atomic(way_of(write)))) {
      // Several waves may well store the same value.
      if (!changes_nothing) return report(piece, "wrote", write, "also wrote");
      races.sharers_.resize(races.writes_.size());
      races.sharers_[cell] = writers_of(write, cell) | 1U << wave.number;
      sweep.writes[cell] |= shared_bit;
    } else if (way != LdsWay::compare_and_swap && (!is_ordered(read) || has_other_reader(read))) {
      report(piece, "wrote", read, "read");
    }
  }

 private:
  [[nodiscard]] bool is_ordered(u32 stamp) const {
    const u32 time = time_of(stamp);
    const unsigned other = stamp & wave_bits;
    const bool is_own = other == wave.number;
    if (stamp < sweep.floor || time < races.published_[other]) return true;
    const bool is_load = way_of(stamp) == LdsWay::from_memory;
    if (races.named_) {
      const auto& [accesses, loads] = races.named_->known_to(wave);
      if (time < (is_load ? loads : accesses)[other]) return true;
    }
    if (is_load)
      return time <
             (is_own ? wave.observed->loads.oldest_into_lds() : horizon.loads_into_lds[other]);
    return is_own || time < horizon.accesses[other] ||
           (races.has_own_order_ && time < races.acquired_[wave.number][other]);
  }

  [[nodiscard]] bool is_own_pending_store(u32 stamp) const {
    return (stamp & wave_bits) == wave.number && way_of(stamp) != LdsWay::from_memory &&
           time_of(stamp) >= wave.observed->loads.oldest_of_lds();
  }

  void report_overtaking(const Piece& piece, u32 store) const {
    wave.observed->group->report(Rule::missing_wait, {&site, wave.number, piece.lane}, [&] {
      Problem problem{cat("read LDS offset ", piece.address - sweep.base,
                          " before the wave's own store to it had been waited for"),
                      cat("put ", isa::wait_text(isa::Counter::lds, 0, *wave.shared.processor),
                          " before this instruction")};
      if (races.clock_ - time_of(store) < remembered_sites) {
        problem.other_role = "the store is";
        problem.other = {races.sites_[time_of(store) % remembered_sites], wave.number};
      }
      return problem;
    });
  }

  // The waves that have stored the cell's value, and so cannot read an older one.
  [[nodiscard]] u32 writers_of(u32 stamp, u64 cell) const {
    if ((stamp & shared_bit) != 0) return races.sharers_[cell];
    return way_of(stamp) == LdsWay::from_memory ? 0 : 1U << (stamp & wave_bits);
  }

  [[nodiscard]] bool has_other_reader(u32 stamp) const {
    return stamp >= sweep.start && (stamp & shared_bit) != 0 && !races.has_own_order_;
  }

  void report(const Piece& piece, std::string_view did, u32 other,
              std::string_view other_did) const {
    const unsigned other_wave = other & wave_bits;
    const bool is_own = other_wave == wave.number;
    const bool is_load = way_of(other) == LdsWay::from_memory;
    const bool is_in_flight =
        is_own ? is_load
               : time_of(other) < horizon.signalled[other_wave] && (is_load || !is_ordered(other));
    const Rule rule = is_in_flight ? Rule::missing_wait : Rule::lds_race;
    wave.observed->group->report(rule, {&site, wave.number, piece.lane}, [&] {
      const std::string what = cat(did, " LDS offset ", piece.address - sweep.base);
      Problem problem{cat(what, ", which ", is_own ? "another wave" : cat("wave ", other_wave), ' ',
                          other_did, " with no barrier in between"),
                      "put a barrier, such as __syncthreads(), between the two accesses"};
      if (is_in_flight && !is_load) {
        problem = {cat(what, ", which wave ", other_wave, ' ', other_did,
                       " and did not wait for before the barrier"),
                   cat("put ", isa::wait_text(isa::Counter::lds, 0, *wave.shared.processor),
                       " before the barrier")};
      } else if (is_in_flight) {
        const Site* load = races.sites_[time_of(other) % remembered_sites];
        const bool is_known = races.clock_ - time_of(other) < remembered_sites && load->operation;
        const isa::Counter counter = is_known ? load->operation->counter : isa::Counter::load;
        problem = {cat(what, " before the load into it had been waited for"),
                   cat("put ", isa::wait_text(counter, 0, *wave.shared.processor), " before ",
                       is_own ? "this instruction" : "the barrier")};
      }
      if ((is_in_flight || !is_own) && races.clock_ - time_of(other) < remembered_sites) {
        problem.other_role = is_in_flight && is_load ? "the load is" : "the other access is";
        problem.other = {races.sites_[time_of(other) % remembered_sites], other_wave};
      }
      return problem;
    });
  }
};

void LdsRaces::start() {
  current_ = {.start = clock_, .floor = clock_};
  previous_ = next_ = current_;
  first_after_signal_ = UINT32_MAX;
  named_.reset();
  if (std::exchange(has_own_order_, false)) {
    released_ = published_ = {};
    acquired_ = {};
  }
}

void LdsRaces::release(const Wave& wave, bool has_ended) {
  // What the last barrier ordered has to be settled before the next is noted.
  horizon_of(wave);
  // A wave ends only when its accesses have.
  const u32 outstanding = has_ended ? clock_ : wave.observed->loads.oldest_of_lds();
  next_.signalled[wave.number] = clock_;
  next_.accesses[wave.number] = std::min(clock_, outstanding);
  next_.loads_into_lds[wave.number] = std::min(clock_, wave.observed->loads.oldest_into_lds());
  if (!named_) return;
  NamedBarrierOrder::Knowledge passed_on{next_.accesses, next_.loads_into_lds};
  passed_on.add(named_->known_to(wave));
  next_.accesses = passed_on.accesses;
  next_.loads_into_lds = passed_on.loads_into_lds;
}

void LdsRaces::use_named_barrier(const Wave& wave, const Site& site) {
  has_own_order_ = true;
  if (!named_) named_ = std::make_unique<NamedBarrierOrder>();
  const PendingLoads& loads = wave.observed->loads;
  named_->note(wave, site, std::min(clock_, loads.oldest_of_lds()),
               std::min(clock_, loads.oldest_into_lds()));
}

void LdsRaces::publish(const Wave& wave) {
  has_own_order_ = true;
  published_[wave.number] = clock_;
}

const LdsRaces::Horizon& LdsRaces::horizon_of(const Wave& wave) {
  if (wave.turn.barriers_awaited > current_.barriers) {
    previous_ = std::exchange(current_, next_);
    current_.barriers = wave.turn.barriers_awaited;
    current_.start = clock_;
    current_.floor = std::min(clock_, std::exchange(first_after_signal_, UINT32_MAX));
    for (const Wave& other : wave.shared.group) {
      const u32 oldest =
          std::min(current_.loads_into_lds[other.number], current_.accesses[other.number]);
      if (oldest < current_.signalled[other.number])
        current_.floor = std::min(current_.floor, oldest);
    }
  }
  return wave.turn.barriers_awaited == current_.barriers ? current_ : previous_;
}

void LdsRaces::refine(u64 address_bits) {
  for (; address_bits % (1U << shift_) != 0; --shift_) {
    for (std::vector<u32>* stamps : {&writes_, &reads_, &sharers_}) {
      if (!stamps->empty()) stamps->resize(bytes_ >> (shift_ - 1));
      for (std::size_t cell = stamps->size(); cell-- > 0;) (*stamps)[cell] = (*stamps)[cell / 2];
    }
  }
}

void LdsRaces::synchronise(const Wave& wave, const Site& site) {
  has_own_order_ = true;
  released_[wave.number] = clock_ + 1;
  if (site.instruction.has(Field::vdst)) acquired_[wave.number] = released_;
}

void LdsRaces::tick(const Wave& wave, const Site& site) {
  if (wave.turn.barriers_signalled > wave.turn.barriers_awaited)
    first_after_signal_ = std::min(first_after_signal_, clock_);
  sites_[clock_ % remembered_sites] = &site;
  if (++clock_ < end_of_time) return;
  // Starting again forgets the accesses so far.
  std::ranges::fill(writes_, 0);
  std::ranges::fill(reads_, 0);
  clock_ = 1;
  start();
}

void LdsRaces::access(const Wave& wave, const Site& site, const Footprint& footprint,
                      const Extent* extent, bool is_write, const Lanes* stored) {
  const Region& lds = wave.memory.lds;
  const auto for_each_piece = [&](auto visit) {
    footprint.for_each_piece([&](const Piece& piece) {
      if (piece.is_in_range && lds.holds(piece.address, piece.size)) visit(piece);
    });
  };
  if (extent != nullptr) {
    refine(extent->address_bits);
  } else {
    for_each_piece([&](const Piece& piece) { refine(piece.address | piece.size); });
  }
  if (site.is_atomic()) synchronise(wave, site);
  if (site.info.group == isa::Group::lds_barrier) publish(wave);

  const Horizon& horizon = horizon_of(wave);
  const u32 stamp = stamp_at(clock_) | static_cast<u32>(way_of(site)) << 5 | wave.number;
  const Sweep sweep{writes_.data(),          reads_.data(),          lds.base, shift_, stamp,
                    stamp_at(horizon.floor), stamp_at(horizon.start)};
  if (extent == nullptr || (!is_write && overtakes_stores(site)) ||
      (is_write ? stamp_writes_if_clear(footprint, sweep) : stamp_reads(footprint, sweep))) {
    const Check check{*this, horizon, sweep, wave, site};
    for_each_piece([&](const Piece& piece) {
      const bool changes_nothing =
          stored != nullptr &&
          std::memcmp(pointer_to(piece.address), &stored[piece.dword][piece.lane], piece.size) == 0;
      for (unsigned byte = 0; byte < piece.size; byte += 1U << shift_) {
        const u64 cell = (piece.address + byte - lds.base) >> shift_;
        is_write ? check.write(piece, cell, changes_nothing) : check.read(piece, cell);
      }
    });
  }
  tick(wave, site);
}

}  // namespace wavekiln::observe
