// Which part of a buffer one instruction may touch. docs/accuracy.md has the evidence.
#pragma once

#include "emu/memory/buffer_resource.h"

namespace wavekiln::emu {

class BufferBounds {
 public:
  struct Instruction {
    u32 soffset;
    bool has_index;
    bool is_formatted;
  };

  BufferBounds(const BufferResource& buffer, const Processor& processor, Instruction instruction);

  [[nodiscard]] u32 stride() const { return stride_; }
  [[nodiscard]] bool adds_lane() const { return adds_lane_; }
  // Whether a lane with no index may touch just the first byte_limit() bytes.
  [[nodiscard]] bool counts_bytes() const { return check_ <= Check::bytes_with_index; }
  [[nodiscard]] u32 byte_limit() const { return std::min<u64>(byte_limit_, UINT32_MAX); }

  // How many of a lane's `size` bytes are in range. A dword is so as a whole or not at all.
  [[nodiscard]] unsigned bytes_in_range(u64 index, u32 offset, unsigned size) const;

 private:
  enum class Check : u8 {
    bytes,
    bytes_with_index,  // The index counts as so many strides.
    index,
    index_and_start,  // The offset has to be below the stride.
    index_and_end,    // So has the last byte.
    bytes_and_end,    // As bytes_with_index, and the last byte has to be below the stride.
    not_empty,
    none,
    unbound,
  };

  static Check gcn_check(const BufferResource& buffer, const Processor& processor,
                         Instruction instruction);
  static Check rdna_check(const BufferResource& buffer, const Processor& processor);
  [[nodiscard]] u64 room(u64 index, u32 offset) const;

  Check check_;
  bool adds_lane_;
  u32 stride_;
  u32 soffset_;
  u64 records_;
  u64 byte_limit_;
};

}  // namespace wavekiln::emu
