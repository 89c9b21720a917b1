#include "edit/disasm/descriptor_text.h"

#include <algorithm>

#include "formats/object/register_grant.h"
#include "support/text.h"

namespace wavekiln::disasm {
namespace {

constexpr unsigned most_numbered_sgprs = 102;
// The SGPRs that each of the descriptor's properties fills, in the order of UserSgpr.
constexpr unsigned user_sgpr_widths[] = {4, 2, 2, 2, 2, 2, 1};

// Each field is cleared as it is printed, so any bit that is left has no directive.
class DescriptorPrinter {
 public:
  DescriptorPrinter(const KernelDescriptor& descriptor, const CodeObjectSummary& object)
      : whole_(descriptor),
        left_(descriptor),
        object_(object),
        processor_(*object.target.processor) {}

  std::optional<std::string> print(const KernelMetadata& metadata) {
    print_sizes();
    if (!print_user_sgprs()) return std::nullopt;
    print_system_registers();
    if (!print_vgprs(metadata) || !print_sgprs(metadata)) return std::nullopt;
    print_modes();
    left_.entry_offset = 0;
    const bool is_all_said =
        as_text(std::as_bytes(std::span(&left_, 1))).find_first_not_of('\0') == std::string::npos;
    return is_all_said ? std::optional(text_) : std::nullopt;
  }

 private:
  void say(std::string_view name, std::uint64_t value) {
    text_ += cat("\t\t.amdhsa_", name, ' ', value, '\n');
  }

  static unsigned take(auto& word, unsigned first, unsigned width = 1) {
    const std::uint32_t value = bit_field(word, first, width);
    word ^= value << first;
    return value;
  }

  // For a field that is seldom set.
  void say_if_set(std::string_view name, unsigned value) {
    if (value != 0) say(name, value);
  }

  void print_sizes() {
    say("group_segment_fixed_size", take(left_.lds_bytes, 0, 32));
    say("private_segment_fixed_size", take(left_.scratch_bytes, 0, 32));
    say("kernarg_size", take(left_.kernarg_bytes, 0, 32));
  }

  bool print_user_sgprs() {
    const bool sets_up_scratch = !processor_.has_architected_scratch();
    const unsigned count = take(left_.rsrc2, 1, KernelDescriptor::user_sgpr_count_bits(processor_));
    say("user_sgpr_count", count);
    if (sets_up_scratch) say("user_sgpr_private_segment_buffer", take(left_.properties, 0));
    say("user_sgpr_dispatch_ptr", take(left_.properties, 1));
    say("user_sgpr_queue_ptr", take(left_.properties, 2));
    say("user_sgpr_kernarg_segment_ptr", take(left_.properties, 3));
    say("user_sgpr_dispatch_id", take(left_.properties, 4));
    if (sets_up_scratch) say("user_sgpr_flat_scratch_init", take(left_.properties, 5));
    if (processor_.preloads_arguments()) {
      say("user_sgpr_kernarg_preload_length", take(left_.kernarg_preload, 0, 7));
      say("user_sgpr_kernarg_preload_offset", take(left_.kernarg_preload, 7, 9));
    }
    say("user_sgpr_private_segment_size", take(left_.properties, 6));

    unsigned implied = whole_.preloaded_count();
    for (unsigned bit = 0; bit < std::size(user_sgpr_widths); ++bit)
      implied += bit_field(whole_.properties, bit, 1) * user_sgpr_widths[bit];
    return implied <= count;
  }

  void print_system_registers() {
    if (processor_.has_wave32) say("wavefront_size32", take(left_.properties, 10));
    say_if_set("uses_dynamic_stack", take(left_.properties, 11));
    say(processor_.has_architected_scratch() ? "enable_private_segment"
                                             : "system_sgpr_private_segment_wavefront_offset",
        take(left_.rsrc2, 0));
    say("system_sgpr_workgroup_id_x", take(left_.rsrc2, 7));
    say("system_sgpr_workgroup_id_y", take(left_.rsrc2, 8));
    say("system_sgpr_workgroup_id_z", take(left_.rsrc2, 9));
    say("system_sgpr_workgroup_info", take(left_.rsrc2, 10));
    say("system_vgpr_workitem_id", take(left_.rsrc2, 11, 2));
  }

  // The metadata's count if it rounds up to the grant, else the grant.
  static unsigned exact_count(unsigned noted, unsigned blocks, unsigned block) {
    return divide_up(std::max(noted, 1U), block) == blocks ? noted : blocks * block;
  }

  bool print_vgprs(const KernelMetadata& metadata) {
    const unsigned count = exact_count(metadata.vgprs, take(left_.rsrc1, 0, 6) + 1,
                                       processor_.vgpr_granule(whole_.is_wave32(processor_)));
    if (!processor_.has_unified_registers()) {
      say("next_free_vgpr", count);
      return true;
    }
    const unsigned offset = (take(left_.rsrc3, 0, 6) + 1) * 4;
    say("next_free_vgpr", offset > align_up(std::max(count, 1U), 4) ? offset : count);
    say("accum_offset", offset);
    return offset <= whole_.vgpr_blocks() * processor_.vgpr_granule();
  }

  bool print_sgprs(const KernelMetadata& metadata) {
    // From GFX10 on the field is reserved and ignored, though LLVM 15 still filled it.
    const unsigned blocks = take(left_.rsrc1, 6, 4) + 1;
    const unsigned total = processor_.allocates_sgprs()
                               ? exact_count(metadata.sgprs, blocks, sgpr_block)
                               : metadata.sgprs;
    const bool xnack = processor_.has_xnack && object_.target.xnack != Setting::off;
    const bool may_reserve_scratch = processor_.allocates_sgprs() && processor_.major >= 7 &&
                                     !processor_.has_architected_scratch();
    const bool scratch = may_reserve_scratch && (whole_.wants(UserSgpr::flat_scratch_init) ||
                                                 total > most_numbered_sgprs + 2);
    const unsigned special = special_sgprs(processor_, /*vcc=*/true, xnack, scratch);
    const unsigned numbered =
        std::min(total - std::min(total, special),
                 most_numbered_sgprs + (processor_.allocates_sgprs() ? 0 : 4));
    say("next_free_sgpr", numbered);
    say("reserve_vcc", 1);
    if (may_reserve_scratch) say("reserve_flat_scratch", scratch ? 1 : 0);
    if (processor_.has_fixed_sgpr_count())
      return blocks * sgpr_block == 96 && numbered + special <= 96;
    return !processor_.allocates_sgprs() || divide_up(numbered + special, sgpr_block) == blocks;
  }

  void print_modes() {
    const unsigned major = processor_.major;
    say("float_round_mode_32", take(left_.rsrc1, 12, 2));
    say("float_round_mode_16_64", take(left_.rsrc1, 14, 2));
    say("float_denorm_mode_32", take(left_.rsrc1, 16, 2));
    say("float_denorm_mode_16_64", take(left_.rsrc1, 18, 2));
    say(major < 12 ? "dx10_clamp" : "round_robin_scheduling", take(left_.rsrc1, 21));
    if (major < 12) say("ieee_mode", take(left_.rsrc1, 23));
    if (major >= 9) say("fp16_overflow", take(left_.rsrc1, 26));
    if (processor_.has_unified_registers()) say("tg_split", take(left_.rsrc3, 16));
    if (processor_.has_named_barriers()) say("named_barrier_count", 4 * take(left_.rsrc3, 14, 3));
    if (processor_.has_workgroup_processor_mode())
      say("workgroup_processor_mode", take(left_.rsrc1, 29));
    if (major >= 10) {
      say("memory_ordered", take(left_.rsrc1, 30));
      say("forward_progress", take(left_.rsrc1, 31));
    }
    if (major == 10 || major == 11) say_if_set("shared_vgpr_count", take(left_.rsrc3, 0, 4));
    if (major >= 11) say("inst_pref_size", take(left_.rsrc3, 4, major == 11 ? 6 : 8));
    unsigned bit = 24;
    for (const char* exception :
         {"fp_ieee_invalid_op", "fp_denorm_src", "fp_ieee_div_zero", "fp_ieee_overflow",
          "fp_ieee_underflow", "fp_ieee_inexact", "int_div_zero"}) {
      say_if_set(cat("exception_", exception), take(left_.rsrc2, bit++));
    }
  }

  const KernelDescriptor whole_;
  KernelDescriptor left_;
  const CodeObjectSummary& object_;
  const Processor& processor_;
  std::string text_;
};

}  // namespace

std::optional<std::string> descriptor_directives(const KernelDescriptor& descriptor,
                                                 const KernelMetadata* metadata,
                                                 const CodeObjectSummary& object) {
  return DescriptorPrinter(descriptor, object)
      .print(metadata != nullptr ? *metadata : KernelMetadata{});
}

}  // namespace wavekiln::disasm
