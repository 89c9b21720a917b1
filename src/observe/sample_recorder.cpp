#include "observe/sample_recorder.h"

#include <cfenv>

#include "emu/dispatch/workgroup.h"
#include "emu/interpreter/control_flow.h"
#include "observe/group.h"
#include "observe/statistics.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

// Steps and lines, for all the paths of a launch. What follows is taken to go on in the same way.
constexpr u64 room_in_sample = 4'000'000;
// A wave's first accesses are this many, within this many instructions.
constexpr unsigned first_accesses = 48;
constexpr u64 first_steps = 2000;
constexpr std::size_t longest_polling_loop = 32;
constexpr u64 most_polls = 2'000'000;

// The emulator puts these where it likes, and uses one workgroup's scratch again for the next.
constexpr u64 arguments_base = timing::arguments_end / 256;
constexpr u64 scratch_base = u64{1} << 47;

struct Probed {
  u32 index;
  bool has_access;
  bool is_scalar;
  bool is_coherent;  // It sees what other workgroups write.
  bool may_poll;     // And repeating it has no effect.
};

bool is_early(const WaveRecord& record) {
  return record.accesses < first_accesses && record.steps < first_steps;
}

const Step* stop(Wave& wave, const Step& step, GroupRecord& group) {
  group.last_barrier = std::min(group.last_barrier, wave.turn.barriers_signalled);
  wave.turn.state = Turn::State::finished;
  return pause(wave, step.next());
}

const Step* note_step(Wave& wave, const Step& step) {
  WaveRecord* record = wave.observed->record;
  if (record == nullptr) return step.next();
  GroupRecord& group = *record->group;
  const SampleRecorder& recorder = *group.recorder;
  if (recorder.runs_only_sample && (wave.turn.barriers_awaited > group.last_barrier ||
                                    (!group.is_sampled && !is_early(*record)) ||
                                    recorder.is_stuck.load(std::memory_order_relaxed))) {
    return stop(wave, step, group);
  }
  ++record->steps;
  timing::Path& path = record->path;
  record->is_in_path =
      group.is_sampled && path.steps.size() + path.lines.size() < recorder.room_in_path;
  if (record->is_in_path) {
    path.steps.push_back(step.data_as<Probed>().index);
    if (step.data_as<Probed>().has_access) path.accesses.emplace_back();
  }
  return step.next();
}

void note_buffer(const Wave& wave, WaveRecord& record, u64 address) {
  const auto holds = [&](const Region& region) { return region.holds(address, 1); };
  if (std::ranges::any_of(record.buffers, holds)) return;
  const auto& regions = wave.memory.remembered_regions;
  if (const auto* found = std::ranges::find_if(regions, holds); found != regions.end())
    record.buffers.push_back(*found);
}

// What to add to an address, to get the one that the model is told.
u64 displacement_of(const Wave& wave, WaveRecord& record, u64 address) {
  const auto& [arguments, scratch] = std::tie(wave.memory.arguments, wave.memory.scratch);
  if (arguments.holds(address, 1)) return arguments_base - arguments.base;
  if (scratch.holds(address, 1)) {
    const u64 number = record.group->number % 4096 * 32 + wave.number;
    return scratch_base + (number << 28) - scratch.base;
  }
  if (!wave.memory.queue.holds(address, 1)) note_buffer(wave, record, address);
  return 0;
}

// Adds the value unless it is there, from `first` on. Neighbouring lanes mostly repeat the last.
void add_once(std::vector<u64>& values, std::size_t first, u64 value) {
  const auto known = std::span(values).subspan(first);
  if (std::find(known.rbegin(), known.rend(), value) == known.rend()) values.push_back(value);
}

// Gives the segments that the address unit goes through. It takes 16 lanes at a time, and merges
// only those. Their lines are added to `lines`.
unsigned coalesce(const Footprint& footprint, const LaneAddresses& addresses, const Access& access,
                  u64 displacement, unsigned line_bytes, std::vector<u64>& lines) {
  thread_local std::vector<u64> segments;
  segments.clear();
  const std::size_t first_line = lines.size();
  std::size_t first_segment = 0;
  unsigned quarter = 0;
  const auto touch = [&](unsigned lane, u64 address, unsigned size) {
    if (std::exchange(quarter, lane / 16) != lane / 16) first_segment = segments.size();
    for (const u64 byte : {address + displacement, address + displacement + size - 1}) {
      const std::size_t before = segments.size();
      add_once(segments, first_segment, byte / timing::segment_bytes);
      if (segments.size() != before) add_once(lines, first_line, byte & ~u64{line_bytes - 1});
    }
  };
  const bool is_spread = access.pattern == Access::Pattern::interleaved ||
                         (access.pattern == Access::Pattern::irregular && access.swizzled != 0);
  if (is_spread) {
    footprint.for_each_piece([&](const Piece& piece) {
      if (piece.is_in_range) touch(piece.lane, piece.address, piece.size);
    });
  } else {
    for_each_lane_in(addresses.lanes,
                     [&](unsigned lane) { touch(lane, addresses.of[lane], addresses.bytes); });
  }
  return segments.size();
}

void count_repeats(WaveRecord& record, const Probed& probed, u64 address) {
  const std::pair access{probed.index, address};
  const bool is_same = std::exchange(record.last_instruction_and_address, access) == access;
  record.repeats = is_same && probed.is_coherent ? record.repeats + 1 : 0;
  SampleRecorder& recorder = *record.group->recorder;
  if (record.repeats == most_polls && recorder.runs_only_sample) recorder.is_stuck = true;
}

// How often a wave polls depends on the emulator's threads, so only one turn is kept.
void drop_repeated_poll(WaveRecord& record, const Probed& probed) {
  timing::Path& path = record.path;
  const auto previous = std::find(path.steps.rbegin() + 1, path.steps.rend(), probed.index);
  const std::size_t turn = previous - path.steps.rbegin();
  // An access with no active lanes may have come in between.
  const bool is_only_access = path.accesses.end()[-2].lines != 0;
  if (turn > longest_polling_loop || !is_only_access) return;
  path.steps.resize(path.steps.size() - turn);
  record.steps -= turn;
  path.lines.resize(path.lines.size() - path.accesses.back().lines);
  path.accesses.pop_back();
}

// It follows a locator, and has that one's size and direction.
void note_access(Wave& wave, const Step& step) {
  WaveRecord* record = wave.observed->record;
  const auto& probed = step.data_as<Probed>();
  if (record == nullptr) return;
  const bool is_wanted = record->is_in_path || is_early(*record);
  if (!is_wanted && !probed.is_coherent) return;
  const Footprint footprint(wave, step.bytes != 0 ? step.bytes : wave.access.element_bytes,
                            probed.is_scalar);
  const LaneAddresses addresses(wave, footprint);
  const unsigned lanes = std::popcount(addresses.lanes);
  const unsigned bytes = lanes * footprint.bytes;
  if (bytes == 0) return;
  const u64 first = addresses.of[first_lane(addresses.lanes)];
  count_repeats(*record, probed, first);
  if (!is_wanted) return;

  timing::Access unwanted;
  timing::Access& access = record->is_in_path ? record->path.accesses.back() : unwanted;
  if (wave.memory.lds.holds(first, 1)) {
    // A load from memory straight into LDS counts as a load.
    if (!record->is_in_path || access.lines != 0) return;
    const timing::LdsCycles cycles = lds_cycles_of(wave, addresses, step.is_store);
    access.is_in_lds = true;
    access.bytes += bytes;
    access.cycles += cycles.taken;
    access.least_cycles += cycles.least;
    return;
  }

  std::vector<u64>& lines = record->is_in_path ? record->path.lines : record->first_lines;
  const std::size_t before = lines.size();
  const unsigned segments =
      coalesce(footprint, addresses, wave.access, displacement_of(wave, *record, first),
               record->group->recorder->line_bytes, lines);
  if (record->is_in_path && is_early(*record))
    record->first_lines.insert(record->first_lines.end(), &lines[before],
                               lines.data() + lines.size());
  if (!probed.is_scalar) ++record->accesses;
  const unsigned least = divide_up(align_up(footprint.bytes, 4) * lanes, timing::segment_bytes);
  access.lines += lines.size() - before;
  access.bytes += bytes;
  access.cycles += std::max(segments, least);
  access.least_cycles += least;
  if (record->is_in_path && record->repeats > 0 && probed.may_poll)
    drop_repeated_poll(*record, probed);
}

Diagnostic waits_in_vain(const Launch& launch) {
  return {Status::kernel_fault, "sample-incomplete",
          cat("a workgroup of ", quote(launch.kernel().metadata.name),
              " waits for another, so a sample of them cannot run alone"),
          "use --profile, which runs them all"};
}

template <auto Body, State Reads = 0>
constexpr const Primitive& sampling_probe =
    plain<Body, {OpKind::probe, Reads | state::any_sgpr | state::any_vgpr}>;

}  // namespace

SampleRecorder::SampleRecorder(const Launch& launch, const timing::GridPlan& grid,
                               const timing::CardTiming& card, bool only_sample)
    : plan(grid),
      line_bytes(card.line_bytes),
      runs_only_sample(only_sample),
      room_in_path(room_in_sample / plan.sampled.size() / launch.waves_per_group()),
      launch_(launch) {
  for (const auto& [number, unit] : plan.neighbours)
    groups_[launch.group_id(number)] = {.recorder = this, .number = number};
  for (const u64 number : plan.sampled)
    groups_[launch.group_id(number)] = {.recorder = this, .number = number, .is_sampled = true};
}

void SampleRecorder::add_probes(Lowered& lowered, Keepsakes& data, u32 index,
                                const timing::Cost& cost) {
  const bool may_poll = cost.touch == isa::Touch::compare_and_swap ||
                        (cost.touch == isa::Touch::load && lowered.instruction &&
                         lowered.instruction->bits(Field::cpol) != 0);
  const Probed* probed =
      data.keep(Probed{index, cost.has_access(), cost.action == timing::Action::scalar_memory,
                       may_poll || cost.touch > isa::Touch::store, may_poll});
  std::vector<MicroOp>& ops = lowered.ops;
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    if (!op->is(OpKind::locate) || !cost.has_access()) continue;
    op = ops.insert(op + 1,
                    applying(sampling_probe<note_access, state::access>,
                             {.bytes = op->bytes, .is_store = op->is_store, .data = probed}));
  }
  ops.insert(ops.begin(), applying(sampling_probe<note_step>, {.data = probed}));
}

void SampleRecorder::start(const GroupId& id, std::span<Wave> waves) {
  const auto found = groups_.find(id);
  GroupRecord* group = found != groups_.end() ? &found->second : nullptr;
  if (group != nullptr) group->waves.assign(waves.size(), {.group = group});
  for (Wave& wave : waves)
    wave.observed->record = group != nullptr ? &group->waves[wave.number] : nullptr;
}

Result<> SampleRecorder::run_sample(Machine& machine) const {
  std::vector<u64> numbers;
  numbers.reserve(groups_.size());
  for (const auto& [id, group] : groups_) numbers.push_back(group.number);
  std::ranges::sort(numbers);
  std::atomic<std::size_t> next = 0;
  const auto work = [&]() -> Result<> {
    std::fesetenv(FE_DFL_ENV);
    const AddressSpace::Pin pin(machine.memory().space());
    Workgroup group;
    TRY(group.bind(launch_, machine, {}));
    for (std::size_t index = next++; index < numbers.size(); index = next++) {
      group.start(numbers[index]);
      for (auto progress = Workgroup::Progress::working;
           progress != Workgroup::Progress::finished;) {
        progress = TRY(group.run());
        if (progress == Workgroup::Progress::stalled) return waits_in_vain(launch_);
      }
    }
    return is_stuck ? waits_in_vain(launch_) : Result<>();
  };

  std::mutex mutex;
  Result<> outcome;
  machine.pool().share(std::min<u64>(numbers.size(), machine.threads()) - 1, [&] {
    Result<> ran = work();
    const std::scoped_lock lock(mutex);
    if (outcome) outcome = std::move(ran);
  });
  return outcome;
}

timing::Sample SampleRecorder::take_sample() {
  timing::Sample sample;
  std::map<u64, u64> sizes{{arguments_base, launch_.arguments().size}};
  double steps = 0;
  double recorded = 0;
  for (const u64 number : plan.sampled) {
    timing::GroupPaths& paths = sample.groups.emplace_back();
    for (WaveRecord& wave : groups_[launch_.group_id(number)].waves) {
      for (const Region& buffer : wave.buffers) sizes[buffer.base] = buffer.size;
      steps += static_cast<double>(wave.steps);
      recorded += static_cast<double>(wave.path.steps.size());
      paths.push_back(std::move(wave.path));
    }
  }
  sample.unrecorded = steps / recorded;
  for (const auto& [base, size] : sizes)
    sample.buffers.push_back({base / line_bytes * line_bytes, size + base % line_bytes});

  std::vector<std::vector<u64>> lines_by_unit;
  for (const auto& [number, unit] : plan.neighbours) {
    lines_by_unit.resize(std::max<std::size_t>(lines_by_unit.size(), unit + 1));
    for (const WaveRecord& wave : groups_[launch_.group_id(number)].waves)
      std::ranges::copy(wave.first_lines, std::back_inserter(lines_by_unit[unit]));
  }
  sample.learn_sharing(lines_by_unit);
  return sample;
}

}  // namespace wavekiln::observe
