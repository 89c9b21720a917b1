#include "formats/object/register_grant.h"

#include <algorithm>

namespace wavekiln {
namespace {

// Where SGPRs are not allocated, all that can be named are there.
constexpr unsigned all_sgprs = 128;

bool set_blocks(std::uint32_t& word, unsigned first, unsigned width, std::uint64_t blocks) {
  const std::uint32_t mask = (1U << width) - 1;
  word = (word & ~(mask << first)) | ((blocks - 1) & mask) << first;
  return blocks - 1 <= mask;
}

}  // namespace

unsigned RegisterCounts::vector_total(const Processor& processor) const {
  if (processor.has_unified_registers() && agprs != 0) return align_up(vgprs, 4) + agprs;
  return std::max(vgprs, agprs);
}

RegisterCounts granted_by(const KernelDescriptor& descriptor, const Processor& processor) {
  const unsigned total =
      descriptor.vgpr_blocks() * processor.vgpr_granule(descriptor.is_wave32(processor));
  RegisterCounts counts{
      total, processor.has_agprs() ? total : 0,
      processor.allocates_sgprs() ? descriptor.sgpr_blocks() * sgpr_block : all_sgprs};
  if (processor.has_unified_registers()) {
    counts.vgprs = std::min(descriptor.accumulator_offset(), total);
    counts.agprs = total - counts.vgprs;
  }
  return counts;
}

bool grant(KernelDescriptor& descriptor, const RegisterCounts& wanted, const Processor& processor) {
  const RegisterCounts old = granted_by(descriptor, processor);
  const RegisterCounts needed{std::max(old.vgprs, wanted.vgprs), wanted.agprs};
  const std::uint64_t blocks = divide_up(needed.vector_total(processor),
                                         processor.vgpr_granule(descriptor.is_wave32(processor)));
  if (processor.has_unified_registers() &&
      !set_blocks(descriptor.rsrc3, 0, 6, divide_up(needed.vgprs, 4))) {
    return false;
  }
  if (wanted.sgprs > old.sgprs &&
      (processor.has_fixed_sgpr_count() ||
       !set_blocks(descriptor.rsrc1, 6, 4, divide_up(wanted.sgprs, sgpr_block)))) {
    return false;
  }
  return blocks <= descriptor.vgpr_blocks() || set_blocks(descriptor.rsrc1, 0, 6, blocks);
}

bool raise_registers(KernelDescriptor& descriptor, KernelMetadata& kernel,
                     const RegisterCounts& wanted, const Processor& processor) {
  if (!grant(descriptor, wanted, processor)) return false;
  RegisterCounts counts = wanted;
  if (processor.has_unified_registers() && counts.agprs != 0)
    counts.vgprs = descriptor.accumulator_offset();
  kernel.vgprs = std::max(kernel.vgprs, counts.vector_total(processor));
  kernel.agprs = std::max(kernel.agprs, counts.agprs);
  kernel.sgprs = std::max(kernel.sgprs, counts.sgprs);
  return true;
}

unsigned special_sgprs(const Processor& processor, bool vcc, bool xnack_mask, bool flat_scratch) {
  if (!processor.allocates_sgprs()) return vcc ? 2 : 0;
  if (flat_scratch || processor.has_architected_scratch()) return processor.major >= 8 ? 6 : 4;
  if (xnack_mask) return 4;
  return vcc ? 2 : 0;
}

}  // namespace wavekiln
