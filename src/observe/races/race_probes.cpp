#include "observe/races/race_probes.h"

#include "observe/group.h"

namespace wavekiln::observe {
namespace {

struct RaceWatch {
  const Site* site;
  MemoryUse use;
  std::optional<Row> stored;
};

void access(MemoryRaces& races, Wave& wave, const Step& step) {
  const auto& [site, use, stored] = step.data_as<RaceWatch>();
  const Footprint footprint(wave, step.bytes != 0 ? step.bytes : wave.access.element_bytes,
                            !site->is_per_lane());
  if (footprint.lanes == 0 || footprint.bytes == 0) return;
  if (site->is_flat() && site->is_atomic() &&
      wave.memory.lds.holds(footprint.piece(first_lane(footprint.lanes), 0).address, 1)) {
    races.order_waves();
  }
  races.access(wave, *site, use, footprint, stored ? &wave.rows[*stored] : nullptr);
}

void end_access(MemoryRaces& races, Wave& /*wave*/, const Step& /*step*/) { races.end_access(); }
void write_back(MemoryRaces& races, Wave& /*wave*/, const Step& /*step*/) { races.write_back(); }
void invalidate(MemoryRaces& races, Wave& /*wave*/, const Step& /*step*/) { races.invalidate(); }
void order_waves(MemoryRaces& races, Wave& /*wave*/, const Step& /*step*/) { races.order_waves(); }
void end_stores(MemoryRaces& races, Wave& wave, const Step& /*step*/) {
  races.note_stores_ended(wave);
}
void meet_all(MemoryRaces& races, Wave& wave, const Step& /*step*/) { races.signal_to_all(wave); }

template <auto Body>
void with_races(Wave& wave, const Step& step) {
  if (auto& races = wave.observed->group->memory_races) Body(*races, wave, step);
}

template <auto Body, State Reads = 0>
constexpr const Primitive& race_probe = plain<with_races<Body>, {OpKind::probe, Reads}>;

void watch_accesses(std::vector<MicroOp>& ops, const Site& site, const MemoryUse& use,
                    Keepsakes& data) {
  for (std::size_t at = 0; at < ops.size(); ++at) {
    // A load into LDS has a second half, which stores there.
    if (!ops[at].is(OpKind::locate) || ops[at].behaviour().space == isa::Space::lds ||
        ops[at].is_store != is_write(use.way)) {
      continue;
    }
    auto transfer = std::find_if(ops.begin() + static_cast<i64>(at), ops.end(),
                                 [](const MicroOp& op) { return op.is(OpKind::transfer); });
    RaceWatch watch{&site, use, std::nullopt};
    if (site.info.touch == Touch::store && site.is_per_lane())
      watch.stored = transfer->src[0].first;
    if (is_write(use.way) || use.listens)
      ops.insert(transfer + 1, applying(race_probe<end_access>));
    const MicroOp check = applying(race_probe<access, state::access | state::any_vgpr>,
                                   {.bytes = ops[at].bytes, .data = data.keep(watch)});
    ops.insert(ops.begin() + static_cast<i64>(++at), check);
  }
}

}  // namespace

void add_race_probes(std::vector<MicroOp>& ops, const Site& site, Block& block, const CodeMap& code,
                     AccessSites& sites) {
  const Processor& processor = *block.kernel.processor;
  const auto add = [&](bool is_wanted, const Primitive& primitive) {
    if (is_wanted) ops.insert(ops.begin(), applying(primitive));
  };
  const bool counts_stores_apart = isa::capacity_of(isa::Counter::store, processor) != 0;
  add(site.wait && (*site.wait)[counts_stores_apart ? isa::Counter::store : isa::Counter::load],
      race_probe<end_stores>);
  add(writes_caches_back(site.instruction), race_probe<write_back>);
  add(invalidates_caches(site.instruction, processor), race_probe<invalidate>);
  const int barrier = site.info.group == isa::Group::signal_barrier ? site.barrier_number() : -1;
  add(site.info.group == isa::Group::global_wave_sync || barrier < -1, race_probe<meet_all>);
  add(barrier >= 0, race_probe<order_waves>);

  const bool is_lds = site.info.category == Category::lds;
  // It may be a lock, or a barrier of the program's own.
  add(is_lds && site.is_atomic(), race_probe<order_waves>);
  if (is_lds || site.info.touch == Touch::none || site.info.space == isa::Space::scratch) return;
  MemoryUse use = memory_use_of(site.instruction, processor);
  use.site = sites.number_of(site.address, code);
  watch_accesses(ops, site, use, block.data);
}

}  // namespace wavekiln::observe
