#include "observe/pending_loads.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

void for_each_result(const Site& site, auto visit) {
  for (const Registers& registers : site.effects.writes) {
    for (unsigned number = registers.first; number < registers.end(); ++number) visit(number);
  }
}

bool are_other_halves(const Site& load, const Registers& used) {
  using enum Registers::Part;
  const Registers::Part loaded = load.effects.writes.begin()->part;
  return loaded != whole && used.part != whole && loaded != used.part;
}

bool keeps_to_its_lanes(const Site& site) {
  return !site.dpp && (site.flow < Flow::reads_lane || site.flow == Flow::addresses);
}

}  // namespace

void PendingLoads::start(const Processor& processor) {
  awaited = {};
  for (const isa::Counter counter : isa::all_counters) {
    Queue& queue = queues_[counter];
    queue.retired = queue.issued;
    queue.out_of_order.clear();
    if (count_ == 0) queue.capacity = std::min(isa::capacity_of(counter, processor), ring_size - 1);
  }
}

void PendingLoads::issue(const Site& site, const isa::Operation& operation, LaneMask lanes,
                         u32 lds_clock) {
  const Entry entry{&site, lanes, ++count_, lds_clock, operation};
  for_each_result(site, [&](unsigned number) {
    awaited.add(number);
    newest_load_[number] = entry.number;
  });
  Queue& queue = queues_[operation.counter];
  if (operation.is_in_order) {
    queue.in_order[queue.issued++ % ring_size] = entry;
    return retire_until(queue, queue.capacity);
  }
  // Only a loop that never waits gets this far.
  if (queue.out_of_order.size() == 4 * ring_size) {
    retire(queue.out_of_order.front());
    queue.out_of_order.erase(queue.out_of_order.begin());
  }
  queue.out_of_order.push_back(entry);
}

void PendingLoads::take_as_arrived(const Site& load) {
  for_each_result(load, [&](unsigned number) { awaited.remove(number); });
}

void PendingLoads::retire(const Entry& entry) {
  for_each_result(*entry.site, [&](unsigned number) {
    if (newest_load_[number] == entry.number) awaited.remove(number);
  });
}

void PendingLoads::retire_until(Queue& queue, unsigned remaining) {
  while (queue.issued - queue.retired > remaining)
    retire(queue.in_order[queue.retired++ % ring_size]);
}

void PendingLoads::wait(const isa::Wait& wait) {
  for (const isa::Counter counter : isa::all_counters) {
    const std::optional<u8> remaining = wait[counter];
    if (!remaining) continue;
    Queue& queue = queues_[counter];
    retire_until(queue, *remaining);
    if (*remaining != 0) continue;
    for (const Entry& entry : queue.out_of_order) retire(entry);
    queue.out_of_order.clear();
  }
}

u32 PendingLoads::oldest_into_lds() const {
  u32 oldest = UINT32_MAX;
  for (const isa::Counter counter :
       {isa::Counter::load, isa::Counter::copy, isa::Counter::tensor}) {
    const Queue& queue = queues_[counter];
    for (u32 at = queue.retired; at != queue.issued; ++at) {
      const Entry& entry = queue.in_order[at % ring_size];
      if (!entry.site->instruction.has(isa::loads_to_lds)) continue;
      oldest = std::min(oldest, entry.lds_clock);
      break;
    }
  }
  return oldest;
}

u32 PendingLoads::oldest_of_lds() const {
  const Queue& queue = queues_[isa::Counter::lds];
  for (u32 at = queue.retired; at != queue.issued; ++at) {
    const Entry& entry = queue.in_order[at % ring_size];
    if (entry.site->info.category == Category::lds && entry.site->info.touch != Touch::none)
      return entry.lds_clock;
  }
  return UINT32_MAX;
}

std::pair<const PendingLoads::Entry*, unsigned> PendingLoads::load_into(unsigned number) const {
  for (const Queue& queue : queues_.values) {
    for (u32 at = queue.issued; at != queue.retired; --at) {
      const Entry& entry = queue.in_order[(at - 1) % ring_size];
      if (entry.number == newest_load_[number]) return {&entry, queue.issued - at};
    }
    for (const Entry& entry : queue.out_of_order) {
      if (entry.number == newest_load_[number]) return {&entry, 0};
    }
  }
  return {};
}

void PendingLoads::check(const Wave& wave, const Site& site) const {
  for (const Registers& used : site.effects.reads) check(wave, site, used, /*is_write=*/false);
  for (const Registers& used : site.effects.writes) check(wave, site, used, /*is_write=*/true);
}

void PendingLoads::check(const Wave& wave, const Site& site, const Registers& used,
                         bool is_write) const {
  const Processor& processor = *wave.shared.processor;
  for (unsigned number = used.first; number < used.end(); ++number) {
    if (!awaited.has(number)) continue;
    const auto [load, remaining] = load_into(number);
    if (load == nullptr || are_other_halves(*load->site, used)) continue;
    if (is_write && site.operation && isa::lands_after(*site.operation, load->operation, processor))
      continue;
    LaneMask lanes = used.is_vector() ? load->lanes : all_lanes;
    if (site.is_per_lane() && keeps_to_its_lanes(site)) lanes &= wave.exec();
    if (lanes == 0) continue;

    const Execution at{&site, wave.number, first_lane(used.is_vector() ? lanes : wave.exec())};
    return wave.observed->group->report(Rule::missing_wait, at, [&, load, remaining] {
      return Problem{
          .what = cat(is_write ? "overwrote " : "read ", site.name_of(number),
                      " before it had waited for the load into it"),
          .fix = cat("put ", isa::wait_text(load->operation.counter, remaining, processor),
                     " before this instruction"),
          .other_role = "the load is",
          .other = {load->site, wave.number}};
    });
  }
}

}  // namespace wavekiln::observe
