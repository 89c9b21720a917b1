#include "observe/debug/navigator.h"

#include "formats/object/toolchain_headers.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

using Arrival = Navigator::Arrival;

constexpr Tick ticks_between_polls = 1 << 14;

bool writes_register(const FollowedWave& wave, const Storage& storage, u64 size) {
  const Site* site = wave.previous.site;
  const bool is_vector = storage.space == Storage::Space::vector_registers;
  if (site == nullptr) return false;
  if (is_vector && site->flow == Flow::writes_lane) {
    const isa::Operand& chosen = site->instruction[Field::src1];
    const u64 lane = chosen.kind == isa::Operand::Kind::constant
                         ? chosen.value
                         : wave.state->get<u32>(chosen.value);
    if (lane % wave.state->lane_count() != storage.lane) return false;
  } else if (is_vector && site->info.category != Category::matrix &&
             !has_lane(wave.previous.lanes, storage.lane)) {
    return false;
  }
  const u64 first = storage.address + (is_vector ? 4 * reg::first_vgpr : 0);
  return std::ranges::any_of(site->effects.writes, [&](const Registers& written) {
    return u64{4} * written.first < first + size && first < u64{4} * written.end();
  });
}

}  // namespace

const FollowedWave& Navigator::wave() const {
  const FollowedWave* found = timeline_.find(focus.wave);
  return found != nullptr ? *found : timeline_.running();
}

std::vector<Frame> Navigator::stack() const {
  return stack_of(wave(), timeline_.position_of(wave()), info_);
}

Scope Navigator::scope() const {
  const std::vector<Frame> frames = stack();
  return {timeline_.launch(), info_, wave(), focus.lane,
          frames[std::min<std::size_t>(focus.frame, frames.size() - 1)]};
}

void Navigator::focus_on(const FollowedWave& wave) {
  const LaneMask lanes = wave.state->exec();
  focus = {wave.id, lanes == 0 || has_lane(lanes, focus.lane) ? focus.lane : first_lane(lanes)};
}

Arrival Navigator::arrive(Halt halt, const std::optional<Breakpoints::Hit>& hit) {
  if (halt == Halt::end) return {};
  if (hit) {
    focus = {hit->wave, hit->lane};
    return {hit->changed_at ? "data breakpoint" : "breakpoint", hit->text, hit->number};
  }
  if (halt != Halt::asked || timeline_.running().id != focus.wave) focus_on(timeline_.running());
  focus.frame = 0;
  if (halt == Halt::asked) return {"step"};
  if (halt == Halt::finding) return {"exception"};
  focus.lane = timeline_.failure().lane.value_or(focus.lane);
  return {"exception", timeline_.failure().report.to_string()};
}

Arrival Navigator::run_until(const Test& arrives, Heeds heeds) {
  breakpoints.set(heeds != Heeds::nothing ? wanted : std::vector<json::Object>());
  std::optional<Breakpoints::Hit> hit;
  bool is_paused = false;
  const auto before = [&](const FollowedWave& wave) {
    hit = breakpoints.check_watches(wave, focus.lane);
    if (!hit && (heeds == Heeds::all || wave.id == focus.wave))
      hit = breakpoints.check_place(wave, focus.lane);
    is_paused = !hit && timeline_.now() % ticks_between_polls == 1 && is_interrupted_();
    return hit || is_paused || arrives(wave);
  };
  const auto access = [&](const FollowedWave&, const Footprint& footprint, bool is_store) {
    if (is_store) breakpoints.note_store(footprint);
  };
  const Halt halt = timeline_.run({before, access});
  Arrival arrival = arrive(halt, hit);
  if (is_paused) arrival.reason = "pause";
  return arrival;
}

Arrival Navigator::resume() {
  return run_until([](const FollowedWave&) { return false; }, Heeds::all);
}

std::optional<Navigator::Line> Navigator::line_of(const FollowedWave& wave,
                                                  std::size_t depth) const {
  const std::vector<Frame> frames = stack_of(wave, timeline_.position_of(wave), info_);
  depth = std::min(depth, frames.size());
  const SourceLocation& location = frames[frames.size() - depth].location;
  if (location.line == 0 || is_toolchain_header(location.file)) return std::nullopt;
  return Line{location.file, location.line, depth};
}

std::optional<Navigator::Line> Navigator::line_begun_by(const FollowedWave& wave,
                                                        std::size_t depth) const {
  const bool may_begin = wave.id == focus.wave && has_lane(wave.current.lanes, focus.lane) &&
                         info_.starts_statement(wave.current.site->address);
  return may_begin ? line_of(wave, depth) : std::nullopt;
}

// A wave that is waiting for its turn has not yet come to the instruction that is its next.
bool Navigator::has_come_to_position(const FollowedWave& wave) const {
  return wave.current.site != nullptr && wave.current.site->address == timeline_.position_of(wave);
}

Arrival Navigator::step(Stride stride) {
  const std::vector<Frame> frames = stack();
  const std::size_t own_depth =
      frames.size() - std::min<std::size_t>(focus.frame, frames.size() - 1);
  const std::size_t depth = stride == Stride::line ? SIZE_MAX : own_depth;
  const std::optional<Line> from = line_of(wave(), depth);
  if (frames.back().location.file.empty() && stride == Stride::line) stride = Stride::instruction;
  if (frames.back().location.file.empty() && stride == Stride::line_over_calls)
    stride = Stride::instruction_over_calls;

  const std::size_t calls = wave().calls.size();
  bool is_first = !has_come_to_position(wave());
  bool has_ended =
      wave().has_ended() || (!is_first && wave().current.site->info.flow == isa::Flow::end);
  const auto arrives = [&](const FollowedWave& wave) {
    if (wave.id != focus.wave) return has_ended;
    has_ended = wave.current.site->info.flow == isa::Flow::end;
    if (std::exchange(is_first, false)) return false;
    if (wave.calls.size() > calls && stride != Stride::instruction && stride != Stride::line)
      return false;
    if (stride == Stride::out)
      return stack_of(wave, wave.current.site->address, info_).size() < own_depth || has_ended;
    if (stride < Stride::line) return true;
    // It stops once more at its end, where its results can still be seen.
    const std::optional<Line> line = line_begun_by(wave, depth);
    return (line && line != from) || has_ended;
  };
  const WaveId stepped = focus.wave;
  Arrival arrival = run_until(arrives, Heeds::own_breakpoints);
  if (arrival.reason != "step") return arrival;
  if (focus.wave != stepped) return {"step", cat("Wave ", stepped.number, " has ended.")};
  if (stride == Stride::line_over_calls)
    focus.frame = stack().size() - std::min(depth, stack().size());
  return arrival;
}

Result<> Navigator::check_can_rewind() const {
  if (timeline_.can_rewind()) return {};
  return debug_error("this launch cannot be replayed",
                     "leave out traces, statistics and profiles; with a vendor's runtime, go "
                     "backwards only before the kernel's first printf or malloc");
}

void Navigator::go_to(Tick tick) {
  if (tick < timeline_.now() || timeline_.halt() != Halt::asked) timeline_.rewind();
  const Listener listener{[&](const FollowedWave&) { return timeline_.now() == tick; }};
  while (timeline_.now() < tick && timeline_.run(listener) == Halt::finding) continue;
}

void Navigator::survey(const Listener& listener) {
  const Tick present = timeline_.now();
  const bool was_at_fault = timeline_.halt() == Halt::fault;
  timeline_.rewind();
  breakpoints.set(wanted);
  const auto before = [&](const FollowedWave& wave) {
    listener.before(wave);
    return timeline_.now() >= present + (was_at_fault ? 1 : 0);
  };
  while (timeline_.run({before, listener.access}) == Halt::finding) continue;
}

Result<Arrival> Navigator::resume_backwards() {
  TRY(check_can_rewind());
  const Tick present = timeline_.now();
  std::optional<Breakpoints::Hit> last;
  Tick tick = 1;
  const auto before = [&](const FollowedWave& wave) {
    // It stops before the instruction that changes a watched value, as gdb does.
    if (auto hit = breakpoints.check_watches(wave, focus.lane)) {
      tick = hit->changed_at.value_or(tick);
      last = std::move(hit);
    }
    if (timeline_.now() >= present) return false;
    if (auto hit = breakpoints.check_place(wave, focus.lane)) {
      tick = timeline_.now();
      last = std::move(hit);
    }
    return false;
  };
  survey({before, [&](const FollowedWave&, const Footprint& footprint, bool is_store) {
            if (is_store) breakpoints.note_store(footprint);
          }});
  go_to(tick);
  Arrival arrival = arrive(timeline_.halt(), last);
  if (!last) arrival.text = "This is the start of the launch.";
  return arrival;
}

Result<Arrival> Navigator::step_backwards(Stride stride) {
  TRY(check_can_rewind());
  const FollowedWave& own = wave();
  const Tick last = has_come_to_position(own) ? own.previous.tick : own.current.tick;
  if (last == 0) return Arrival{"step", "This is the start of the wave."};
  const std::size_t calls = own.calls.size();
  const std::size_t own_depth = stack().size() - focus.frame;
  const std::size_t depth = stride == Stride::line ? SIZE_MAX : own_depth;
  const bool has_lines = !stack().back().location.file.empty();
  const bool enters_calls = stride == Stride::instruction || stride == Stride::line;

  Tick tick = stride == Stride::instruction ? last : 0;
  std::optional<Line> latest;
  const auto before = [&](const FollowedWave& wave) {
    if (wave.id != focus.wave || timeline_.now() > last) return false;
    if (tick == 0) tick = timeline_.now();
    if (wave.calls.size() > calls && !enters_calls) return false;
    if (stride == Stride::out) {
      if (stack_of(wave, wave.current.site->address, info_).size() < own_depth)
        tick = timeline_.now();
    } else if (stride < Stride::line || !has_lines) {
      tick = timeline_.now();
    } else if (const auto line = line_begun_by(wave, depth); line && line != latest) {
      tick = timeline_.now();
      latest = line;
    }
    return false;
  };
  if (tick == 0) survey({before});
  go_to(tick);
  return arrive(timeline_.halt(), std::nullopt);
}

Result<Arrival> Navigator::visit(const WaveId& other) {
  const FollowedWave& own = wave();
  const FollowedWave* resident = timeline_.find(other);
  // At a fault, what matters is where each wave has got to.
  if (resident != nullptr &&
      (resident == &own || timeline_.halt() == Halt::fault || !has_come_to_position(own))) {
    focus_on(*resident);
    return Arrival{"step"};
  }
  const FollowedSite* site = has_come_to_position(own) ? own.current.site : nullptr;
  const u32 visits = site != nullptr ? own.visits_to(*site) : 0;
  const Launch& launch = timeline_.launch();
  const bool is_ahead =
      resident != nullptr
          ? !resident->has_ended() && resident->visits_to(*site) < visits
          : timeline_.halt() != Halt::fault &&
                std::ranges::all_of(
                    timeline_.waves(),
                    [&](const FollowedWave* it) {
                      return launch.number_of(it->id.group) < launch.number_of(other.group);
                    }) &&
                !launch.schedule_seed && timeline_.waves().size() == own.state->shared.group.size();
  if (!is_ahead) {
    TRY(check_can_rewind());
    timeline_.rewind();
  }

  Tick last_visit = 0;
  Arrival arrival = run_until(
      [&](const FollowedWave& wave) {
        if (wave.id != other) return false;
        if (wave.current.site == site) last_visit = timeline_.now();
        return site == nullptr || wave.visits_to(*site) >= visits ||
               wave.current.site->info.flow == isa::Flow::end;
      },
      Heeds::nothing);
  if (arrival.reason != "step" || site == nullptr || wave().visits_to(*site) >= visits)
    return arrival;
  if (last_visit == 0 || !timeline_.can_rewind())
    return Arrival{"step", "That wave ends without coming to the same place."};
  go_to(last_visit);
  arrive(timeline_.halt(), std::nullopt);
  return Arrival{"step", "That wave comes here less often, and this is the last time."};
}

Result<std::string> Navigator::find_writer(const Value& value) {
  if (!value.storage)
    return debug_error("the value is in no register or memory", "name a register or an element");
  const Storage storage = *value.storage;
  TRY(value.read(*wave().state));
  TRY(check_can_rewind());

  struct Writer {
    WaveId wave;
    u32 address;
    Tick tick;
    std::optional<unsigned> lane;
  };
  std::optional<Writer> writer;
  const u64 size = value.type->size;
  WatchedBytes watched(storage, size, focus.wave);
  const auto note_register = [&](const FollowedWave& wave) {
    if (wave.id != focus.wave || !storage.is_register() || !writes_register(wave, storage, size))
      return;
    writer = {wave.id, wave.previous.site->address, wave.previous.tick, std::nullopt};
    if (storage.space == Storage::Space::vector_registers) writer->lane = storage.lane;
  };
  const auto before = [&](const FollowedWave& wave) {
    watched.follow(timeline_);
    note_register(wave);
    return false;
  };
  survey({before, [&](const FollowedWave& wave, const Footprint& footprint, bool is_store) {
            const auto lane = is_store ? watched.stores.lane_in(footprint) : std::nullopt;
            if (lane) writer = {wave.id, wave.current.site->address, wave.current.tick, lane};
          }});
  if (timeline_.halt() == Halt::end) return std::string();
  if (!has_come_to_position(wave())) {
    FollowedWave waiting = wave();
    waiting.previous = waiting.current;
    note_register(waiting);
  }
  if (!writer) return std::string("No instruction of this launch has written it.");

  const CodeMap& code = *timeline_.launch().kernel().code;
  const SourceLocation source = code.source_of(writer->address);
  return cat("Last written by ", code.describe(writer->address), "\n  in ", to_string(writer->wave),
             writer->lane ? cat(", lane ", *writer->lane) : "", ", ",
             count_of(timeline_.now() - writer->tick, "instruction"), " ago",
             source.line != 0 ? cat("\n  at ", printable(source.file), ':', source.line) : "");
}

}  // namespace wavekiln::observe
