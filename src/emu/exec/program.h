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
#include "emu/loader/image.h"

namespace wavekiln::emu {

// Null if the emulator does not implement the instruction.
const Lowering* find_lowering(std::string_view mnemonic);

class Program {
 public:
  Program(const Image& image, const TranslationSettings& settings)
      : image_(image), settings_(settings) {}

  // The steps for the code at a device address. Null if there is no code there. Thread-safe.
  const Step* steps_at(u64 pc, Mode mode);

 private:
  using Key = std::pair<u32, u32>;  // An address in the image, and a mode.
  using Block = std::pair<const Key, Translation>;

  Translation translate(u32 address, Mode mode);

  const Image& image_;
  TranslationSettings settings_;
  std::array<std::atomic<const Block*>, 256> recent_{};  // Spares returns and calls the lock.
  std::mutex mutex_;
  std::map<Key, Translation> blocks_;
};

}  // namespace wavekiln::emu
