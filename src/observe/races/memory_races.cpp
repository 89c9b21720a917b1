#include "observe/races/memory_races.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

constexpr std::size_t most_known = 64;
constexpr std::size_t most_verdicts = 8;

std::string_view verb_of(Way way) {
  constexpr std::array<std::string_view, 8> verbs{"read",
                                                  "read at workgroup scope",
                                                  "read atomically",  //
                                                  "wrote",
                                                  "wrote at workgroup scope",
                                                  "wrote atomically",
                                                  "updated atomically",
                                                  "updated atomically"};
  return verbs[static_cast<u8>(way)];
}

}  // namespace

// The closer look at an access that meets another in some line.
class MemoryRaces::Check {
 public:
  MemoryRaces& races;
  const Wave& wave;
  const Site& site;
  const Footprint& footprint;
  const Lanes* stored;
  std::optional<bool> is_silent{};  // Whether it stores only what is there already.
  bool has_reported = false;

  [[gnu::noinline]] void against(Touch& touch, Line& line, unsigned index, Line::Slot old) {
    const Way way = races.use_.way;
    const u64 serial = old.stamp.serial(races.serial_);
    if (are_compatible(old.stamp.way(), way, races.is_own(serial), races.processor_)) return;
    const Lack lack = races.lack_since(old.stamp);
    if (lack == Lack::nothing) return;
    const bool is_shared = (old.stamp.bits & Stamp::shared_bit) != 0;
    u64 shared = old.bytes & touch.bytes;
    if (is_write(way)) {
      // Waves that store the same value do not race, and each may read it back.
      const u64 same = shared & ~changed_in(touch);
      if (same != 0 && is_write(old.stamp.way())) {
        if (!is_shared) line.set(index, {{old.stamp.bits | Stamp::shared_bit}, old.bytes});
        touch.bytes &= ~same;
      }
      shared &= ~same;
    } else if (is_shared) {
      return;
    } else if (const OwnWrite& own = races.own_write_in(touch.line);
               own.line == touch.line && own.serial == races.serial_) {
      shared &= ~own.bytes;
    }
    if (shared != 0) report(touch.line + std::countr_zero(shared), old.stamp, lack);
  }

  [[gnu::noinline]] void against(const Touch& touch, const History::User& transfer) {
    const Way way = races.use_.way;
    const u64 shared = touch.bytes & bytes_of_line(touch.line, transfer.first, transfer.end);
    if (shared == 0 || !(is_write(way) || transfer.writes) || races.work_.has_listened) return;
    if (is_flag_for_host(way, transfer.writes)) {
      if (is_write(way)) races.process_.tell_host_of(races.work_);
      return;
    }
    report(Rule::stream_race, touch.line + std::countr_zero(shared), [&](Problem& problem) {
      problem.what += cat("a ", transfer.work->kind, " on another stream ",
                          transfer.writes ? "wrote" : "read", ", and nothing orders the two");
      problem.fix = order_the_streams;
      problem.remark = cat("by ", to_string(races.work_), "\nthe other access is by ",
                           to_string(*transfer.work));
    });
  }

 private:
  [[nodiscard]] bool changes(const Piece& piece) const {
    return std::memcmp(pointer_to(piece.address), &stored[piece.dword][piece.lane], piece.size) !=
           0;
  }

  u64 changed_in(const Touch& touch) {
    if (stored == nullptr) return touch.bytes;
    if (!is_silent) {
      is_silent = true;
      footprint.for_each_piece([&](const Piece& piece) {
        if (piece.is_in_range && changes(piece)) is_silent = false;
      });
    }
    u64 changed = 0;
    if (*is_silent) return changed;
    footprint.for_each_piece([&](const Piece& piece) {
      const u64 bytes = bytes_of_line(touch.line, piece.address, piece.address + piece.size);
      if (bytes != 0 && piece.is_in_range && changes(piece)) changed |= bytes;
    });
    return changed;
  }

  void report(Rule rule, u64 address, auto complete) {
    if (std::exchange(has_reported, true)) return;
    unsigned lane = first_lane(wave.exec());
    footprint.for_each_piece([&](const Piece& piece) {
      if (site.is_per_lane() && address - piece.address < piece.size) lane = piece.lane;
    });
    wave.observed->group->report(rule, {&site, wave.number, lane}, [&] {
      Problem problem{cat(verb_of(races.use_.way), " memory that "), "", address};
      complete(problem);
      return problem;
    });
  }

  void report(u64 address, Stamp old, Lack lack) {
    const bool is_launchs_own = lack != Lack::stream_order;
    const std::shared_ptr<Work> other =
        is_launchs_own ? races.running_.work : races.process_.order.find(old.serial(races.serial_));
    if (!other) return;
    report(is_launchs_own ? Rule::memory_race : Rule::stream_race, address, [&](Problem& problem) {
      const auto say = [&](std::string_view who, std::string_view how, std::string_view fix) {
        problem.what += cat(who, ' ', verb_of(old.way()), how);
        problem.fix = fix;
      };
      constexpr std::string_view group = "another workgroup";
      switch (lack) {
        case Lack::barrier:
          say("another wave", " with no barrier in between",
              "put a barrier, such as __syncthreads(), between the two, or make both atomic");
          break;
        case Lack::release:
          say(group, " and did not release",
              "put a release fence, such as __threadfence(), between that write and the flag");
          break;
        case Lack::acquire:
          say(group, ", with no acquire after the flag was read",
              "put an acquire fence, such as __threadfence(), between the flag and this read");
          break;
        case Lack::stream_order:
          say("a launch on another stream", ", and nothing orders the two", order_the_streams);
          problem.remark =
              cat("by ", to_string(races.work_), "\nthe other access is by ", to_string(*other));
          break;
        default:
          say(group, ", and nothing orders the two",
              "give each workgroup its own bytes, make both accesses atomic, or use two launches");
      }
      problem.other_role = is_launchs_own ? "the other access is" : " ";
      problem.other_elsewhere = witness_of(old, *other);
    });
  }
};

MemoryRaces::MemoryRaces(RaceCheck& process, RaceCheck::Running& running, const Launch& launch)
    : process_(process), running_(running), processor_(launch.kernel().image.processor()) {}

void MemoryRaces::start(const GroupId& id) {
  const u64 group = (u64{id[2]} * work_.grid[1] + id[1]) * work_.grid[0] + id[0];
  first_serial_ = work_.first_serial + group * work_.waves_per_group;
  time_ = barriers_ = barrier_time_ = written_back_ = 0;
  heard_ = acquired_ = {};
  has_met_all_ = false;
  first_open_store_.fill(no_time);
}

News MemoryRaces::news_from(const Wave& wave) {
  const u32 now = tick();
  const u32 ended = std::min(now, first_open_store_[wave.number]);
  News news{now, ended, needs_write_back(processor_) ? written_back_ : ended};
  news.add(heard_);
  return news;
}

void MemoryRaces::hear(const News& news) {
  heard_.add(news);
  time_ = std::max(time_, news.made);
}

// A grid's barrier promises to order memory, although in ROCm 5 no fence follows it.
void MemoryRaces::follow_barriers(const Wave& wave) {
  if (has_met_all_) {
    hear(running_.signals.at(0));
    invalidate();
  }
  if (wave.turn.barriers_awaited <= barriers_) return;
  barriers_ = wave.turn.barriers_awaited;
  has_met_all_ = false;
  order_waves();
}

void MemoryRaces::refresh(Known& memory) const {
  memory.user_count = memory.history->user_count;
  memory.transfers = memory.history->users_beside(work_);
  memory.has_others |= !memory.transfers.empty();
  std::erase_if(memory.transfers, [](const History::User& user) { return user.first == user.end; });
}

MemoryRaces::Known& MemoryRaces::look_up(u64 address) {
  for (Known& memory : known_) {
    if (memory.region.holds(address, 1)) return memory;
  }
  Known& memory = known_.emplace_back(Known{process_.history_at(address)});
  if (memory.history) memory.history->add({running_.work}, process_.order.oldest_serial());
  return memory;
}

[[gnu::always_inline]] inline MemoryRaces::Known& MemoryRaces::memory_at(u64 address) {
  Known*& latest = *latest_;
  if (latest == nullptr || address - latest->region.base >= latest->region.size) [[unlikely]]
    latest = &look_up(address);
  return *latest;
}

[[gnu::always_inline]] inline void MemoryRaces::add_touch(u64 address, u64 bytes) {
  const u64 line = address / Line::size * Line::size;
  u8& index = touch_indices_[line / Line::size * 0x9e37'79b9'7f4a'7c15 >> 56];
  if (index < touch_count_ && touches_[index].line == line) {
    touches_[index].bytes |= bytes;
    return;
  }
  Known& memory = memory_at(address);
  if (memory.history) __builtin_prefetch(&memory.history->line_at(line), /*rw=*/1);
  index = touch_count_;
  touches_[touch_count_++] = {line, bytes, &memory, no_slot};
}

[[gnu::always_inline]] inline void MemoryRaces::add_touches(u64 address, u64 size) {
  for (u64 room = Line::size - address % Line::size; size > room; room = Line::size) {
    add_touch(address, all_lanes << address % Line::size);
    address += room;
    size -= room;
  }
  add_touch(address, all_lanes >> (Line::size - size) << address % Line::size);
}

void MemoryRaces::find_touches(const Wave& wave, const Footprint& footprint, u64 first) {
  switch (wave.access.pattern) {
    case Access::Pattern::uniform: return add_touches(first, footprint.bytes);
    case Access::Pattern::contiguous:
      return add_touches(first, u64{footprint.bytes} * wave.lane_count());
    case Access::Pattern::scattered:
      for (LaneMask left = footprint.lanes; left != 0; left &= left - 1)
        add_touches(wave.access.address[first_lane(left)], footprint.bytes);
      return;
    default:
      footprint.for_each_piece([&](const Piece& piece) {
        if (piece.is_in_range) add_touches(piece.address, piece.size);
      });
  }
}

// A read of a buffer that nothing is writing cannot race yet. It is remembered only for the sake of
// writes to come, and since most buffers never get one, a sample has to do after a while.
bool MemoryRaces::may_pass_over(const Footprint& footprint, u64 first) {
  constexpr u64 always_remembered = 1024;
  constexpr u64 sample_period = 31;
  if (!footprint.has_runs()) return false;
  Known& memory = memory_at(first);
  const History* history = memory.history.get();
  if (history != nullptr) {
    if (history->latest_writer >= work_.floor) return false;
    ++memory.reads;
    if (memory.reads <= always_remembered || memory.reads % sample_period == 0) return false;
  }
  const Extent extent = footprint.extent();
  return memory.region.holds(extent.first, extent.end - extent.first);
}

bool MemoryRaces::is_earlier_work(u64 serial) {
  if (serial < work_.floor || work_.has_listened) return true;
  for (const auto& [other, is_ordered] : verdicts_) {
    if (other->has(serial)) return is_ordered || other->has_listened;
  }
  std::shared_ptr<Work> other = process_.order.find(serial);
  if (!other) return true;
  if (verdicts_.size() == most_verdicts) verdicts_.pop_back();
  return verdicts_.emplace_front(other, are_ordered(work_, *other)).second;
}

MemoryRaces::Lack MemoryRaces::lack_since(Stamp old) {
  const u64 serial = old.serial(serial_);
  if (!work_.has(serial)) return is_earlier_work(serial) ? Lack::nothing : Lack::stream_order;
  const u32 time = old.time();
  if (is_own(serial)) {
    const bool is_known = serial == serial_ || time < std::max(barrier_time_, heard_.made);
    return is_known ? Lack::nothing : Lack::barrier;
  }
  if (time >= heard_.made) return Lack::order;
  // Only a value that has to get from one workgroup to another needs the caches' help.
  if (!is_write(old.way()) || use_.way == Way::write || use_.way == Way::group_write)
    return Lack::nothing;
  const auto is_released_by = [&](const News& news) {
    return time < (old.way() >= Way::atomic_write ? news.made : news.written_back);
  };
  if (!is_released_by(heard_)) return Lack::release;
  return use_.way >= Way::atomic_read || is_released_by(acquired_) ? Lack::nothing : Lack::acquire;
}

// Checks the access against the line, and chooses the slot whose loss matters least.
[[gnu::always_inline]] inline void MemoryRaces::visit(Touch& touch, Check& check) {
  enum Worth : u8 { needed, read_here, earlier_write, earlier_read, free, superseded, same };
  Line& line = touch.memory->history->line_at(touch.line);
  const Way way = use_.way;
  const u64 serial = serial_;
  const u64 floor = work_.floor;
  const u64 bytes = touch.bytes;
  unsigned chosen = is_write(way) ? serial % Line::slot_count : no_slot;
  Worth best = needed;
  for (unsigned index = 0; index < Line::slot_count; ++index) {
    const Line::Slot old = line.get(index);
    const u64 old_serial = old.stamp.serial(serial);
    const Way old_way = old.stamp.way();
    const bool is_covered = (old.bytes & ~bytes) == 0;
    Worth worth = needed;
    if (old.bytes == 0) {
      worth = free;
    } else if (old_serial < floor) {
      const Worth kept = is_write(old_way) ? earlier_write : earlier_read;
      worth = is_covered && (is_write(way) || !is_write(old_way)) ? superseded : kept;
    } else if (old.stamp.bits == stamp_.bits) {
      worth = same;
    } else if ((old.bytes & bytes) == 0) {
      worth = !is_write(old_way) && (is_write(way) || is_own(old_serial)) ? read_here : needed;
    } else {
      if (use_.may_race_with(old_way) && old_serial != serial)
        check.against(touch, line, index, old);
      // A successor has to race with whatever the old one would.
      const bool is_as_strict = way == old_way || way == Way::write;
      if (is_covered && is_as_strict && (is_write(way) || lack_since(old.stamp) == Lack::nothing)) {
        worth = superseded;
      } else if (!is_write(way) && way == old_way && (bytes & ~old.bytes) == 0 &&
                 work_.has(old_serial) && !is_own(old_serial)) {
        // Many workgroups read the same bytes, and their threads must not fight over the line.
        best = same;
        chosen = no_slot;
      }
    }
    if (worth > best) chosen = index;
    best = std::max(best, worth);
  }
  touch.slot = stamp_.time() != Stamp::end_of_time ? chosen : no_slot;
}

[[gnu::always_inline]] inline void MemoryRaces::record(const Touch& touch) {
  if (touch.slot == no_slot || touch.bytes == 0) return;
  Line& line = touch.memory->history->line_at(touch.line);
  const Line::Slot old = line.get(touch.slot);
  line.set(touch.slot, {stamp_, touch.bytes | (old.stamp.bits == stamp_.bits ? old.bytes : 0)});
}

void MemoryRaces::access(const Wave& wave, const Site& site, const MemoryUse& use,
                         const Footprint& footprint, const Lanes* stored) {
  touch_count_ = 0;
  locks_.release();
  const bool has_one_start = wave.access.pattern <= Access::Pattern::interleaved;
  const u64 first = has_one_start ? address_of(wave.access.first)
                                  : wave.access.address[first_lane(footprint.lanes)];
  const WaveMemory& own = wave.memory;
  if (own.arguments.holds(first, 1) || own.scratch.holds(first, 1) || own.lds.holds(first, 1) ||
      own.queue.holds(first, 1)) {
    return;
  }
  if (known_.size() > most_known) {
    known_.clear();
    recent_ = {};
  }
  latest_ = &recent_[use.site % recent_.size()];
  if (use.way == Way::read && may_pass_over(footprint, first)) return;
  find_touches(wave, footprint, first);

  follow_barriers(wave);
  use_ = use;
  serial_ = first_serial_ + wave.number;
  stamp_ = Stamp::of(serial_, time_, use);

  const bool writes = is_write(use.way);
  Check check{*this, wave, site, footprint, stored};
  const Known* prepared = nullptr;
  if (process_.is_threaded.load(std::memory_order_relaxed)) locks_.take(touches());
  for (Touch& touch : touches()) {
    Known& memory = *touch.memory;
    if (!memory.history) continue;
    if (std::exchange(prepared, &memory) != &memory) {
      if (writes) memory.history->note_writer(work_);
      if (memory.user_count != memory.history->user_count) refresh(memory);
    }
    for (const History::User& transfer : memory.transfers) check.against(touch, transfer);
    visit(touch, check);
    if (!writes) record(touch);
  }
  if (!writes) locks_.release();

  if (use.signals) {
    const News news = news_from(wave);
    for (const Touch& touch : touches()) {
      running_.signals.leave(touch.line, news);
      if (touch.memory->history && touch.memory->history->is_shared_with_host)
        process_.tell_host_of(work_);
    }
  }
  u32& first_open = first_open_store_[wave.number];
  if (use.way == Way::write || use.way == Way::group_write)
    first_open = std::min(first_open, stamp_.time());
}

// A write is recorded only now, so that a thread which finds it in a line finds its value too.
void MemoryRaces::end_access() {
  for (const Touch& touch : touches()) {
    Known& memory = *touch.memory;
    if (use_.listens) {
      hear(running_.signals.at(touch.line));
      // Without the global wave sync, a grid's barrier is a counter in the runtime's memory.
      if (!memory.history) invalidate();
      if (memory.history && memory.user_count != memory.history->user_count) refresh(memory);
      const bool is_private =
          memory.history && !memory.has_others && !memory.history->is_shared_with_host;
      if (!is_private && !work_.has_listened) work_.has_listened = true;
    }
    if (!is_write(use_.way)) continue;
    record(touch);
    OwnWrite& own = own_write_in(touch.line);
    const bool adds = own.line == touch.line && own.serial == serial_;
    own = {touch.line, touch.bytes | (adds ? own.bytes : 0), serial_};
  }
  touch_count_ = 0;
  locks_.release();
}

}  // namespace wavekiln::observe
