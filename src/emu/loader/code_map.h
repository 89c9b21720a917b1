// Gives a 32-bit address to every instruction that one kernel reaches. Those of its own image keep
// their addresses in the ELF file. Another module's image is placed after it at the first call.
#pragma once

#include <shared_mutex>
#include <vector>

#include "emu/loader/image.h"

namespace wavekiln::emu {

class CodeMap {
 public:
  CodeMap(const Image& own, bool is_wave32) : own_(own), is_wave32_(is_wave32), end_(own.size()) {}

  [[nodiscard]] const Image& own_image() const { return own_; }

  // Empty if no module has code at that device address.
  [[nodiscard]] std::optional<u32> address_at(u64 pc) {
    if (own_.code_at(pc - own_.base()).empty()) return foreign_address_at(pc);
    return pc - own_.base();
  }
  // What to add to this address, or to another in its image, to get a device address.
  [[nodiscard]] u64 base_of(u32 address) const;

  // These are Image's.
  [[nodiscard]] ByteView code_at(u32 address) const;
  [[nodiscard]] std::optional<isa::Instruction> decode(u32 address) const;
  [[nodiscard]] isa::Effects effects(u32 address, isa::Banks banks) const;
  [[nodiscard]] std::string describe(u32 address) const;
  [[nodiscard]] SourceLocation source_of(u32 address) const;

 private:
  struct Placed {
    const Image* image;
    u64 serial;
    u32 first;
  };

  std::optional<u32> foreign_address_at(u64 pc);
  [[nodiscard]] Placed holder_of(u32 address) const;

  const Image& own_;
  bool is_wave32_;
  mutable std::shared_mutex mutex_;
  std::vector<Placed> foreign_;  // By address. Nothing leads into one that has been unloaded.
  u64 end_;
};

}  // namespace wavekiln::emu
