// The translated code of one kernel and of whatever it calls.
//
// Translation is lazy and by blocks: code is translated when a wave first gets there, for the mode
// that the wave is in. So data between instructions, computed jumps and mode changes all need no
// analysis, and an instruction that cannot run does no harm until it is reached.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "emu/exec/emitter.h"
#include "emu/loader/code_map.h"

namespace wavekiln::emu {

// Gives null if the emulator does not implement the instruction.
using LoweringFinder = const Lowering* (*)(std::string_view mnemonic);

class Program {
 public:
  Program(const TranslationSettings& settings, LoweringFinder find_lowering)
      : code_(*settings.code), settings_(settings), find_lowering_(find_lowering) {}

  // The steps for the code at a device address. Null if there is no code there. Thread-safe.
  const Step* steps_at(u64 pc, Mode mode, const Progressions* known = nullptr);

  // Of the followed VGPRs, those whose rows a wave may have changed so far.
  [[nodiscard]] VgprSet written() const { return written_.load(std::memory_order_relaxed); }
  void note_written(VgprSet vgprs) {
    if ((vgprs & ~written()) != 0) written_.fetch_or(vgprs, std::memory_order_relaxed);
  }

 private:
  struct Key {
    u32 address;  // In the code map.
    u32 mode;
    Progressions known;

    auto operator<=>(const Key&) const = default;
  };
  using Block = std::pair<const Key, Translation>;

  const Block& find_or_translate(const Key& key);
  Translation translate(u32 address, Mode mode, const Progressions& known);
  void lower(Emitter& emitter) const;

  CodeMap& code_;
  TranslationSettings settings_;
  LoweringFinder find_lowering_;
  std::atomic<VgprSet> written_ = 0;
  std::array<std::atomic<const Block*>, 256> recent_{};  // Spares returns and calls the lock.
  std::mutex mutex_;
  std::map<Key, Translation> blocks_;
};

}  // namespace wavekiln::emu
