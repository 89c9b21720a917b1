#include "emu/memory/buffer_bounds.h"

#include <algorithm>

namespace wavekiln::emu {

BufferBounds::BufferBounds(const BufferResource& buffer, const Processor& processor,
                           Instruction instruction)
    : check_(processor.is_rdna() ? rdna_check(buffer, processor)
                                 : gcn_check(buffer, processor, instruction)),
      // From RDNA 3 on, an index in a VGPR takes the place of the lane's number.
      adds_lane_(buffer.adds_lane() && (!instruction.has_index || processor.major < 11)),
      stride_(buffer.stride(processor)),
      soffset_(instruction.soffset),
      records_(buffer.records(processor)),
      byte_limit_(records_ - std::min<u64>(soffset_, records_)) {
  if (processor.has_large_buffers()) {
    adds_lane_ = false;
    stride_ *= buffer.stride_scale();
  }
  if (adds_lane_ && !instruction.is_formatted && !processor.is_rdna())
    stride_ |= buffer.data_format() << 14;
}

BufferBounds::Check BufferBounds::gcn_check(const BufferResource& buffer,
                                            const Processor& processor, Instruction instruction) {
  if (!buffer.has_format(processor) && !buffer.adds_lane()) return Check::unbound;
  if (buffer.adds_lane() && !instruction.has_index) return Check::none;
  if (processor.major == 8 && buffer.swizzle_bytes(processor) == 0) return Check::bytes_with_index;
  return instruction.has_index && buffer.stride(processor) != 0 ? Check::index : Check::bytes;
}

BufferBounds::Check BufferBounds::rdna_check(const BufferResource& buffer,
                                             const Processor& processor) {
  if (processor.has_large_buffers()) {
    if (buffer.swizzle_bytes(processor) != 0) return Check::none;
    return buffer.keeps_to_stride() ? Check::bytes_and_end : Check::bytes_with_index;
  }
  if (!buffer.has_format(processor) && !buffer.adds_lane()) return Check::unbound;
  const bool has_stride = buffer.stride(processor) != 0;
  const Check structured = processor.major >= 11 ? Check::index_and_end : Check::index_and_start;
  switch (buffer.oob_select()) {
    case 0: return has_stride || processor.major >= 11 ? structured : Check::bytes;
    case 1: return Check::index;
    case 2: return Check::not_empty;
    default: return has_stride && buffer.swizzle_bytes(processor) != 0 ? structured : Check::bytes;
  }
}

u64 BufferBounds::room(u64 index, u32 offset) const {
  const auto between = [](u64 start, u64 end) { return end - std::min(start, end); };
  const auto all_if = [](bool passes) { return passes ? UINT64_MAX : 0; };
  switch (check_) {
    case Check::bytes: return between(offset, byte_limit_);
    case Check::bytes_with_index: return between(index * stride_ + offset, byte_limit_);
    case Check::index: return all_if(index < records_);
    case Check::index_and_start:
      return index < records_ ? align_up(between(offset, stride_), 4) : 0;
    case Check::index_and_end: return index < records_ ? between(offset, stride_) : 0;
    case Check::bytes_and_end:
      return std::min(between(index * stride_ + offset, byte_limit_),
                      between(u64{soffset_} + offset, stride_));
    case Check::not_empty: return all_if(records_ != 0);
    default: return all_if(check_ == Check::none);
  }
}

unsigned BufferBounds::bytes_in_range(u64 index, u32 offset, unsigned size) const {
  const u64 bytes = room(index, offset);
  return bytes >= size ? size : bytes / 4 * 4;
}

}  // namespace wavekiln::emu
