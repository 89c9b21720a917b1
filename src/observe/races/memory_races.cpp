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

  void against(Touch& touch, Line& line, unsigned index, Line::Slot old) {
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

  void against(const Touch& touch, const History::User& transfer) {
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

void MemoryRaces::refresh(Known& memory) const {
  memory.user_count = memory.history->user_count;
  memory.transfers = memory.history->users_beside(work_);
  memory.has_others |= !memory.transfers.empty();
  std::erase_if(memory.transfers, [](const History::User& user) { return user.first == user.end; });
}

MemoryRaces::Known& MemoryRaces::memory_at(u64 address) {
  if (latest_ != nullptr && latest_->region.holds(address, 1)) return *latest_;
  for (Known& memory : known_) {
    if (memory.region.holds(address, 1)) return *(latest_ = &memory);
  }
  latest_ = &known_.emplace_back(Known{process_.history_at(address)});
  if (latest_->history) latest_->history->add({running_.work}, process_.order.oldest_serial());
  return *latest_;
}

[[gnu::always_inline]] inline void MemoryRaces::add_touches(u64 first, u64 end) {
  while (first < end) {
    const u64 line = first / Line::size * Line::size;
    const u64 bytes = bytes_of_line(line, first, end);
    if (!touches_.empty() && touches_.back().line == line) {
      touches_.back().bytes |= bytes;
    } else {
      touches_.push_back({line, bytes, &memory_at(first)});
    }
    first = line + Line::size;
  }
}

void MemoryRaces::find_touches(const Wave& wave, const Footprint& footprint) {
  touches_.clear();
  if (known_.size() > most_known) {
    known_.clear();
    latest_ = nullptr;
  }
  const WaveMemory& own = wave.memory;
  const u64 any = footprint.piece(first_lane(footprint.lanes), 0).address;
  for (const Region* other : {&own.arguments, &own.scratch, &own.lds, &own.queue}) {
    if (other->holds(any, 1)) return;
  }

  // Neighbouring lanes mostly have neighbouring or equal addresses.
  u64 first = 0;
  u64 end = 0;
  const auto add = [&](u64 address, u64 size) {
    if (address - first > end - first) {
      add_touches(first, end);
      first = end = address;
    }
    end = std::max(end, address + size);
  };
  switch (wave.access.pattern) {
    case Access::Pattern::uniform: add(any, footprint.bytes); break;
    case Access::Pattern::contiguous: add(any, u64{footprint.bytes} * wave.lane_count()); break;
    case Access::Pattern::scattered:
      for_each_lane_in(footprint.lanes,
                       [&](unsigned lane) { add(wave.access.address[lane], footprint.bytes); });
      break;
    default:
      footprint.for_each_piece([&](const Piece& piece) {
        if (piece.is_in_range) add(piece.address, piece.size);
      });
  }
  add_touches(first, end);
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

// Takes the slot whose loss matters least.
[[gnu::always_inline]] inline void MemoryRaces::record(const Touch& touch) {
  enum Worth : u8 { needed, own_read, earlier_write, earlier_read, free, superseded };
  Line& line = touch.memory->history->line_at(touch.line);
  const bool writes = is_write(use_.way);
  unsigned chosen = serial_ % Line::slot_count;
  Worth best = needed;
  for (unsigned index = 0; index < Line::slot_count; ++index) {
    const auto [old, bytes] = line.get(index);
    if (old.bits == stamp_.bits) return line.set(index, {stamp_, bytes | touch.bytes});
    Worth worth = free;
    if (bytes != 0) {
      const u64 serial = old.serial(serial_);
      const bool is_other_group = work_.has(serial) && !is_own(serial);
      // Many workgroups read the same bytes, and their threads must not fight over the line.
      if (!writes && is_other_group && old.way() == use_.way && (touch.bytes & ~bytes) == 0) return;
      const bool is_covered = (bytes & ~touch.bytes) == 0 && (writes || !is_write(old.way()));
      // It must race with whatever the old one would.
      const bool is_as_strict = use_.way == old.way() || use_.way == Way::write;
      if (is_covered && (serial < work_.floor ||
                         (is_as_strict && (writes || lack_since(old) == Lack::nothing)))) {
        worth = superseded;
      } else if (serial < work_.floor) {
        worth = is_write(old.way()) ? earlier_write : earlier_read;
      } else {
        worth = !is_write(old.way()) && (writes || is_own(serial)) ? own_read : needed;
      }
    }
    if (worth > best) chosen = index;
    best = std::max(best, worth);
  }
  if (writes || best != needed) line.set(chosen, {stamp_, touch.bytes});
}

void MemoryRaces::access(const Wave& wave, const Site& site, const MemoryUse& use,
                         const Footprint& footprint, const Lanes* stored) {
  find_touches(wave, footprint);
  if (touches_.empty()) return;
  if (wave.turn.barriers_awaited > barriers_) {
    barriers_ = wave.turn.barriers_awaited;
    order_waves();
  }
  use_ = use;
  serial_ = first_serial_ + wave.number;
  stamp_ = Stamp::of(serial_, time_, use);

  const bool writes = is_write(use.way);
  Check check{*this, wave, site, footprint, stored};
  for (Touch& touch : touches_) {
    Known& memory = *touch.memory;
    if (!memory.history) continue;
    if (memory.user_count != memory.history->user_count) refresh(memory);
    for (const History::User& transfer : memory.transfers) check.against(touch, transfer);
    Line& line = memory.history->line_at(touch.line);
    for (unsigned index = 0; index < Line::slot_count; ++index) {
      const Line::Slot old = line.get(index);
      if ((old.bytes & touch.bytes) == 0 || !(writes || is_write(old.stamp.way()))) continue;
      const u64 serial = old.stamp.serial(serial_);
      if (serial >= work_.floor && serial != serial_) check.against(touch, line, index, old);
    }
    if (!writes && stamp_.time() != Stamp::end_of_time) record(touch);
  }

  if (use.signals) {
    const News news = news_from(wave);
    for (const Touch& touch : touches_) {
      running_.signals.leave(touch.line, news);
      if (touch.memory->history && touch.memory->history->is_shared_with_host)
        process_.tell_host_of(work_);
    }
  }
  u32& first_open = first_open_store_[wave.number];
  if (use.way == Way::write || use.way == Way::group_write)
    first_open = std::min(first_open, stamp_.time());
  if (!writes && !use.listens) touches_.clear();
}

// A write is recorded only now, so that a thread which finds it in a line finds its value too.
void MemoryRaces::end_access() {
  for (const Touch& touch : touches_) {
    Known& memory = *touch.memory;
    if (use_.listens) {
      hear(running_.signals.at(touch.line));
      if (memory.history && memory.user_count != memory.history->user_count) refresh(memory);
      const bool is_private =
          memory.history && !memory.has_others && !memory.history->is_shared_with_host;
      if (!is_private && !work_.has_listened) work_.has_listened = true;
    }
    if (!is_write(use_.way) || !memory.history || stamp_.time() == Stamp::end_of_time) continue;
    if (touch.bytes != 0) record(touch);
    OwnWrite& own = own_write_in(touch.line);
    const bool adds = own.line == touch.line && own.serial == serial_;
    own = {touch.line, touch.bytes | (adds ? own.bytes : 0), serial_};
  }
  touches_.clear();
}

}  // namespace wavekiln::observe
