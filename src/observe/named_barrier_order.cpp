#include "observe/named_barrier_order.h"

#include <algorithm>

namespace wavekiln::observe {
namespace {

unsigned named_barrier_of(const Wave& wave, const Site& site) {
  if (site.instruction.opcode == isa::Opcode::s_barrier_leave)
    return wave.turn.named_barrier.joined;
  const isa::Operand& operand = site.instruction[Field::src0];
  const u32 given =
      operand.kind == isa::Operand::Kind::constant ? operand.value : wave.get<u32>(emu::slot::m0);
  return given % 32 < emu::NamedBarriers().size() ? given % 32 : 0;
}

}  // namespace

void NamedBarrierOrder::Knowledge::add(const Knowledge& other) {
  for (unsigned wave = 0; wave < most_waves; ++wave) {
    accesses[wave] = std::max(accesses[wave], other.accesses[wave]);
    loads_into_lds[wave] = std::max(loads_into_lds[wave], other.loads_into_lds[wave]);
  }
}

void NamedBarrierOrder::note(const Wave& wave, const Site& site, u32 accesses, u32 loads_into_lds) {
  using enum isa::Opcode;
  settle(wave);
  Member& member = members_[wave.number];
  const isa::Opcode opcode = site.instruction.opcode;
  if (opcode == s_barrier_wait) {
    member.is_waiting = !member.offered && wave.turn.named_barrier.joined != 0;
    member.known.add(member.offered.value_or(Knowledge()));
  }
  if (opcode == s_barrier_wait || opcode == s_barrier_join || opcode == s_barrier_leave)
    member.offered.reset();
  if (opcode == s_barrier_wait || opcode == s_barrier_join) return;

  const unsigned number = named_barrier_of(wave, site);
  if (opcode == s_barrier_init) {
    rounds_[number] = {};
    return;
  }
  member.known.accesses[wave.number] = accesses;
  member.known.loads_into_lds[wave.number] = loads_into_lds;
  rounds_[number].add(member.known);
  // Leaving ends no round that nothing has signalled in.
  if (opcode != s_barrier_leave || wave.shared.named_barriers[number].signals != 0)
    last_signalled_ = number;
}

const NamedBarrierOrder::Knowledge& NamedBarrierOrder::known_to(const Wave& wave) {
  settle(wave);
  return members_[wave.number].known;
}

void NamedBarrierOrder::settle(const Wave& wave) {
  const unsigned number = std::exchange(last_signalled_, 0);
  if (number == 0 || wave.shared.named_barriers[number].signals != 0) return;
  const Knowledge round = std::exchange(rounds_[number], {});
  for (const Wave& other : wave.shared.group) {
    if (other.turn.named_barrier.joined != number) continue;
    Member& member = members_[other.number];
    if (std::exchange(member.is_waiting, false)) {
      member.known.add(round);
    } else {
      (member.offered ? *member.offered : member.offered.emplace()).add(round);
    }
  }
}

}  // namespace wavekiln::observe
