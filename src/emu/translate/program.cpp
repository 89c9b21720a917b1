#include "emu/translate/program.h"

#include "emu/passes/find_liveness.h"
#include "emu/passes/shortcuts.h"

namespace wavekiln::emu {
namespace {

// Of one block, for different progressions. Most loops settle after their first round.
constexpr int most_versions = 3;

}  // namespace

Program::Program(Translator translator, u64 entry_pc, Mode entry_mode)
    : translator_(std::move(translator)),
      entry_pc_(entry_pc),
      entry_mode_(entry_mode),
      regions_(translator_.regions_for(*this)) {}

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
  const Liveness& found =
      liveness_.emplace(find_liveness(entry_pc_, [&](u64 pc) { return lower_own_code(pc); }));
  stale_registers.note_live_at_entry(
      found.at({static_cast<u32>(entry_pc_ - translator_.code->own_image().base())}));
  return found;
}

// A region may run it without its ever being translated.
Block Program::lowered_at(u64 pc) {
  const std::scoped_lock lock(mutex_);
  Block block = lower_own_code(pc);
  add_shortcuts(block);
  stale_registers.note_writes_of(block);
  return block;
}

Block Program::lower_own_code(u64 pc) const {
  const Image& image = translator_.code->own_image();
  const u64 address = pc - image.base();
  if (image.code_at(address).empty()) return {};
  return translator_.lowered(address, entry_mode_.as_meant_by(*translator_.kernel.processor));
}

const Program::Entry& Program::find_or_translate(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = blocks_.find(key); found != blocks_.end()) return *found;

  const Mode mode = Mode{key.mode}.as_meant_by(*translator_.kernel.processor);
  const auto versions =
      std::distance(blocks_.lower_bound({key.address}), blocks_.lower_bound({key.address + 1}));
  Block block = key.known.known == 0 || versions < most_versions
                    ? translator_.translate(key.address, mode, key.known, regions_.get())
                    : translator_.deoptimising(key.address, mode, key.known);
  stale_registers.note_writes_of(block);
  return *blocks_.emplace(key, make_steps(std::move(block), translator_.simd)).first;
}

}  // namespace wavekiln::emu
