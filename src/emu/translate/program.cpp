#include "emu/translate/program.h"

#include "emu/passes/find_liveness.h"

namespace wavekiln::emu {
namespace {

// Of one block, for different progressions. Most loops settle after their first round.
constexpr int most_versions = 3;

}  // namespace

const Step* Program::steps_at(u64 pc, Mode mode, const Progressions* known) {
  const std::optional<u32> found = translator_.code->address_at(pc);
  if (!found) return nullptr;
  const u32 address = *found;

  std::atomic<const Entry*>& recent = recent_[(address / 4 + mode.bits) % recent_.size()];
  const Entry* entry = known == nullptr ? recent.load(std::memory_order_acquire) : nullptr;
  if (entry != nullptr && entry->first.address == address && entry->first.mode == mode.bits)
    return entry->second.steps.data();

  entry = &find_or_translate({address, mode.bits, known != nullptr ? *known : Progressions{}});
  if (known == nullptr) recent.store(entry, std::memory_order_release);
  return entry->second.steps.data();
}

// An instruction may name other registers in another mode. Banks even change within a block.
const Liveness& Program::liveness(Mode mode) {
  static const Liveness unknown;
  const Processor& processor = *translator_.kernel.processor;
  if (mode.bits != entry_mode_.bits || processor.has_vgpr_banks()) return unknown;
  const std::scoped_lock lock(mutex_);
  if (liveness_) return *liveness_;
  CodeMap& code = *translator_.code;
  const Liveness& found = liveness_.emplace(find_liveness(entry_pc_, [&](u64 pc) {
    const u64 address = pc - code.own_image().base();
    return code.own_image().code_at(address).empty()
               ? Block()
               : translator_.lowered(address, mode.as_meant_by(processor));
  }));
  const Registers live = found.at({static_cast<u32>(entry_pc_ - code.own_image().base())});
  live_at_entry_ = live.followed();
  slots_live_at_entry_ = live.slots;
  find_stale_lines();
  return found;
}

// Most writes of EXEC and M0 are not among a micro-op's operands.
void Program::find_stale_lines() {
  SgprLines lines = 1 << slot::exec / slots_per_line | 1 << slot::m0 / slots_per_line;
  for (unsigned slot = 0; slot < slot::end_of_file; ++slot) {
    if (named_as_results_.slots[slot] && slots_live_at_entry_[slot])
      lines |= 1 << slot / slots_per_line;
  }
  stale_lines_ = lines;
}

const Program::Entry& Program::find_or_translate(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = blocks_.find(key); found != blocks_.end()) return *found;

  const Mode mode = Mode{key.mode}.as_meant_by(*translator_.kernel.processor);
  const auto versions =
      std::distance(blocks_.lower_bound({key.address}), blocks_.lower_bound({key.address + 1}));
  Block block = key.known.known == 0 || versions < most_versions
                    ? translator_.translate(key.address, mode, key.known)
                    : translator_.deoptimising(key.address, mode, key.known);
  for (const Lowered& lowered : block.instructions) {
    for (const MicroOp& op : lowered.ops) {
      note_written(vgprs_written_by(op));
      op.for_each_write([&](Place place) { named_as_results_.add(place); });
      if (op.writes(state::any_sgpr)) named_as_results_.slots.set();
    }
  }
  find_stale_lines();
  return *blocks_.emplace(key, make_steps(std::move(block), translator_.simd)).first;
}

}  // namespace wavekiln::emu
