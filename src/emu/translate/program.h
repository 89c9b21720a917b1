// The translated code of one kernel and of whatever it calls.
//
// Translation is lazy and by blocks: code is translated when a wave first gets there, for the mode
// that the wave is in. So data between instructions, computed jumps and mode changes all need no
// analysis, and an instruction that cannot run does no harm until it is reached.
#pragma once

#include <map>
#include <mutex>

#include "emu/interpreter/control_flow.h"
#include "emu/translate/translator.h"

namespace wavekiln::emu {

class Program final : public BlockSource {
 public:
  Program(Translator translator, u64 entry_pc, Mode entry_mode);

  const Step* steps_at(u64 pc, Mode mode, const Progressions* known) override;
  const Liveness& liveness(Mode mode) override;
  Block lowered_at(u64 pc) override;

 private:
  struct Key {
    u32 address;  // In the code map.
    u32 mode;
    Progressions known;

    auto operator<=>(const Key&) const = default;
  };
  using Entry = std::pair<const Key, Steps>;

  const Entry& find_or_translate(const Key& key);
  [[nodiscard]] Block lower_own_code(u64 pc) const;

  Translator translator_;
  u64 entry_pc_;
  Mode entry_mode_;
  std::optional<Liveness> liveness_;
  std::unique_ptr<jit::Regions> regions_;                // Null if everything is to be interpreted.
  std::array<std::atomic<const Entry*>, 256> recent_{};  // Spares returns and calls the lock.
  std::mutex mutex_;
  std::map<Key, Steps> blocks_;
};

}  // namespace wavekiln::emu
