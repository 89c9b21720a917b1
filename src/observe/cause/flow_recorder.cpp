#include "observe/cause/flow_recorder.h"

#include <llvm/ADT/SetVector.h>

#include <set>
#include <unordered_set>

#include "observe/debug/scope.h"
#include "support/file.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

using Index = DataFlow::Index;
using Role = DataFlow::Operand::Role;
using Producers = llvm::SmallSetVector<Index, 8>;

// Atomics may bring an element together from many.
constexpr std::size_t most_groups = 16;
constexpr u64 most_bytes = 128 << 20;

// Of the operands that are no registers.
constexpr u8 address_position = 250;
constexpr u8 memory_position = 251;

bool reaches(const Footprint& footprint, const FlowRequest& request) {
  bool is_reached = false;
  footprint.for_each_piece([&](const Piece& piece) {
    is_reached |= piece.address < request.address + request.size &&
                  request.address < piece.address + piece.size;
  });
  return is_reached;
}

u64 form_of(const Site& site) {
  const isa::Instruction& instruction = site.instruction;
  u64 form = mixed(static_cast<u64>(instruction.opcode), static_cast<u64>(instruction.y_opcode));
  // How far a branch goes changes with any edit.
  if (site.info.flow != isa::Flow::next) return form;
  for (u64 field = 0; const isa::Operand& operand : instruction.operands) {
    const u64 constant = operand.kind == isa::Operand::Kind::constant ? operand.value : 0;
    if (constant != 0 || operand.is_high_half) form = mixed(mixed(form, field), constant);
    ++field;
  }
  return form;
}

class FlowRecorder {
 public:
  FlowRecorder(const Launch& launch, const FlowRequest& request, std::set<u64> groups)
      : launch_(launch), request_(request), groups_(std::move(groups)) {}

  void before(const FollowedWave& wave) {
    WaveState* state = state_of(wave);
    if (state == nullptr) return;
    if (!state->operands.empty()) end(wave, *state, wave.previous);
    const Site& site = *wave.current.site;
    const bool uses_all = site.info.category == Category::matrix || site.flow == Flow::reads_lane ||
                          site.flow == Flow::writes_lane;
    state->lanes = uses_all ? wave.state->lanes() : wave.current.lanes;
    u8 position = 0;
    const auto read = [&](const isa::RegisterList& list) {
      for (const Registers& registers : list) {
        for (unsigned number = registers.first; number < registers.end(); ++number)
          add_input(*wave.state, *state, number, position++);
      }
    };
    read(site.effects.reads);
    if (site.effects.merges) read(site.effects.writes);
    // A placeholder, so that an instruction with only results is recorded too.
    if (state->operands.empty() && site.effects.writes.begin() != site.effects.writes.end())
      state->operands.push_back({.value = scalar(0), .role = Role::address});
  }

  void access(const FollowedWave& wave, const Footprint& footprint, bool is_store) {
    WaveState* state = state_of(wave);
    if (state == nullptr) return;
    const bool loads = !is_store || wave.current.site->is_atomic();
    DataFlow::Row addresses{0, footprint.lanes, {}};
    DataFlow::Row data = addresses;
    Producers producers;
    footprint.for_each_piece([&](const Piece& piece) {
      if (piece.dword == 0) addresses.values[piece.lane] = offset_of(piece.address, *wave.state);
      for (u64 byte = piece.address; byte < piece.address + piece.size; ++byte) {
        if (is_store) state->stored.push_back(byte);
        if (!loads) continue;
        data.values[piece.lane] =
            mixed(data.values[piece.lane], static_cast<u8>(*pointer_to(byte)));
        if (const Index producer = writer_of(byte); producer != DataFlow::nothing)
          producers.insert(producer);
      }
    });
    state->operands.push_back(
        {.value = keep(addresses), .position = address_position, .role = Role::address});
    if (loads)
      add(*state, {.value = keep(data), .position = memory_position, .role = Role::memory},
          producers);
    state->is_end |= is_store && reaches(footprint, request_);
    // Another wave may read them before this one comes to its next instruction.
    state->index = reserve(*state);
    for (const u64 byte : std::exchange(state->stored, {})) writer_of(byte) = state->index;
  }

  void note_fault(const FollowedWave& wave) {
    WaveState* state = state_of(wave);
    if (state == nullptr || wave.current.site == nullptr) return;
    flow.ends = {seal(*state, *wave.current.site)};
  }

  DataFlow flow;

 private:
  struct WaveState {
    u32 number;
    // By register, and for a vector one by lane.
    std::vector<std::array<Index, row_lanes>> producers;
    // Of the instruction that it is running.
    std::vector<DataFlow::Operand> operands{};
    std::vector<u64> stored{};
    Index index = DataFlow::nothing;
    LaneMask lanes = 0;
    bool is_end = false;
  };

  // Null unless the wave is being recorded.
  WaveState* state_of(const FollowedWave& wave) {
    if (wave.id.group != latest_group_) {
      latest_group_ = wave.id.group;
      is_wanted_ = groups_.contains(launch_.number_of(wave.id.group));
    }
    if (!is_wanted_) return nullptr;
    flow.is_cut |= static_cast<u64>(flow.operands.size() * sizeof flow.operands[0] +
                                        flow.rows.size() * sizeof flow.rows[0] >
                                    most_bytes);
    if (flow.is_cut != 0) return nullptr;
    const auto [entry, is_new] = waves_.try_emplace(wave.id);
    if (is_new) {
      std::array<Index, row_lanes> none{};
      none.fill(DataFlow::nothing);
      entry->second = {static_cast<u32>(flow.waves.size()), {reg::count, none}};
      flow.waves.push_back({launch_.number_of(wave.id.group), wave.id.group, wave.id.number});
    }
    return &entry->second;
  }

  // LDS and scratch lie elsewhere in each run.
  static u32 offset_of(u64 address, const Wave& wave) {
    for (const Region& own : {wave.memory.lds, wave.memory.scratch}) {
      if (own.holds(address, 1)) return address - own.base;
    }
    return address;
  }

  Index& writer_of(u64 byte) {
    std::vector<Index>& page = writers_[byte / page_bytes];
    page.resize(page_bytes, DataFlow::nothing);
    return page[byte % page_bytes];
  }

  u64 keep(DataFlow::Row row) {
    row.hash = row.lanes;
    for (const u32 value : std::span(row.values).first(row.lanes != 0 ? row_lanes : 1))
      row.hash = mixed(row.hash, value);
    if (kept_.insert(row.hash).second) flow.rows.push_back(row);
    return row.hash;
  }

  u64 scalar(u32 value) { return keep({0, 0, {value}}); }

  u64 value_of(const Wave& wave, unsigned number, LaneMask lanes) {
    if (number < reg::first_vgpr) return scalar(wave.get<u32>(number));
    DataFlow::Row row{0, lanes, {}};
    const Lanes& own = wave.rows[row_of(number)];
    for_each_lane_in(lanes, [&](unsigned lane) { row.values[lane] = own[lane]; });
    return keep(row);
  }

  static void add(WaveState& state, DataFlow::Operand operand, const Producers& producers) {
    if (producers.empty()) state.operands.push_back(operand);
    for (const Index producer : producers) {
      operand.producer = producer;
      state.operands.push_back(operand);
    }
  }

  void add_input(const Wave& wave, WaveState& state, unsigned number, u8 position) {
    Producers producers;
    for_each_lane_in(number < reg::first_vgpr ? 1 : state.lanes,
                     [&](unsigned lane) { producers.insert(state.producers[number][lane]); });
    add(state,
        {.value = value_of(wave, number, state.lanes),
         .number = static_cast<u16>(number),
         .position = position,
         .role = number - reg::exec < 2 ? Role::mask : Role::input},
        producers);
  }

  Index reserve(const WaveState& state) {
    if (state.index != DataFlow::nothing) return state.index;
    flow.executions.push_back({0, state.number, 0, 0});
    return flow.executions.size() - 1;
  }

  Index seal(WaveState& state, const FollowedSite& site) {
    const auto [code, is_new] = codes_.try_emplace(&site, flow.codes.size());
    if (is_new) {
      const CodeMap& map = *launch_.kernel().code;
      flow.codes.push_back({map.describe(site.address), map.source_of(site.address),
                            static_cast<u64>(site.instruction.opcode), form_of(site),
                            site.first_agpr});
    }
    const Index index = reserve(state);
    flow.executions[index] = {code->second, state.number, static_cast<u32>(flow.operands.size()),
                              static_cast<u32>(state.operands.size())};
    flow.operands.insert(flow.operands.end(), state.operands.begin(), state.operands.end());
    state.operands.clear();
    state.index = DataFlow::nothing;
    if (std::exchange(state.is_end, false)) flow.ends.push_back(index);
    return index;
  }

  void end(const FollowedWave& wave, WaveState& state, const Moment& moment) {
    const FollowedSite& site = *moment.site;
    state.index = reserve(state);
    u8 position = 0;
    for (const Registers& registers : site.effects.writes) {
      for (unsigned number = registers.first; number < registers.end(); ++number) {
        state.operands.push_back({value_of(*wave.state, number, state.lanes), DataFlow::nothing,
                                  static_cast<u16>(number), position++, Role::output});
        for_each_lane_in(registers.is_vector() ? state.lanes : 1,
                         [&](unsigned lane) { state.producers[number][lane] = state.index; });
      }
    }
    if (site.info.flow == isa::Flow::conditional_branch) {
      const bool is_taken = wave.current.site->address != site.address + site.instruction.size;
      state.operands.push_back({.value = scalar(is_taken ? 1 : 0), .role = Role::decision});
    }
    seal(state, site);
  }

  const Launch& launch_;
  const FlowRequest& request_;
  std::set<u64> groups_;
  std::optional<GroupId> latest_group_;
  bool is_wanted_ = false;
  std::map<WaveId, WaveState> waves_;
  std::unordered_map<const Site*, u32> codes_;
  std::unordered_map<u64, std::vector<Index>> writers_;  // By page.
  std::unordered_set<u64> kept_;
};

}  // namespace

Result<> record_flow(Timeline& timeline, const FlowRequest& request, const std::string& folder) {
  const Launch& launch = timeline.launch();
  std::vector<u64> writers;
  const auto note_writer = [&](const FollowedWave& wave, const Footprint& footprint,
                               bool is_store) {
    if (!is_store || !reaches(footprint, request)) return;
    const u64 group = launch.number_of(wave.id.group);
    std::erase(writers, group);
    if (writers.size() == most_groups) writers.erase(writers.begin());
    writers.push_back(group);
  };
  if (timeline.run({[](const FollowedWave&) { return false; }, note_writer}) == Halt::fault)
    writers = {launch.number_of(timeline.running().id.group)};
  const std::byte* element = pointer_to(request.address);
  const bool is_as_before =
      request.size == 0 ||
      (accessible_bytes(element, request.size, /*for_writing=*/false) == request.size &&
       std::memcmp(element, &request.bits, request.size) == 0);
  if (!is_as_before || !timeline.can_rewind()) return timeline.finish();

  const std::vector<u64>& groups = request.groups.empty() ? writers : request.groups;
  FlowRecorder recorder(launch, request, {groups.begin(), groups.end()});
  const auto before = [&](const FollowedWave& wave) {
    recorder.before(wave);
    return false;
  };
  timeline.rewind();
  if (timeline.run({before, std::bind_front(&FlowRecorder::access, &recorder)}) == Halt::fault)
    recorder.note_fault(timeline.running());
  TRY(write_file(flow_path(folder), recorder.flow.encode()));
  return timeline.finish();
}

}  // namespace wavekiln::observe
