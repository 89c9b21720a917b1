#include "diagnose/descriptor_rules.h"

#include <algorithm>
#include <unordered_map>

#include "formats/object/names.h"
#include "formats/object/occupancy.h"
#include "formats/object/register_grant.h"
#include "support/text.h"

namespace wavekiln {
namespace {

// The hardware keeps neither address's low bits.
constexpr std::uint64_t entry_alignment = 256;
constexpr std::uint64_t descriptor_alignment = 64;

constexpr unsigned largest_workgroup = 1024;
constexpr unsigned simds = 4;

unsigned user_sgprs_needed(const KernelDescriptor& descriptor, const Processor& processor) {
  return descriptor.sgpr_of(UserSgpr::end) +
         (processor.preloads_arguments() ? descriptor.preloaded_count() : 0);
}

class Rules {
 public:
  Rules(const CodeObject& object, const KernelMetadata& kernel, const KernelDescriptor& descriptor,
        std::uint64_t address, Findings& findings)
      : object_(object),
        processor_(*object.target.processor),
        kernel_(kernel),
        descriptor_(descriptor),
        address_(address),
        findings_(findings) {}

  void check_start() {
    const Segment* segment = object_.segment_holding(entry(), 4);
    if (segment == nullptr || !segment->is_executable) {
      error("bad-descriptor", "has a descriptor that does not point at code",
            "put the kernel's label and instructions in the .text section");
    }
    const unsigned needed = user_sgprs_needed(descriptor_, processor_);
    if (needed > descriptor_.user_sgpr_count(processor_)) {
      error("bad-descriptor",
            cat("enables values that take ", count_of(needed, "user SGPR"),
                ", but its descriptor counts ", descriptor_.user_sgpr_count(processor_)),
            "leave out .amdhsa_user_sgpr_count, so that the assembler counts them");
    }
  }

  void check_placement(const Symbol* function) {
    if (entry() % entry_alignment != 0) {
      error("misaligned-entry",
            cat("starts at ", hex(entry()), ", but waves can start only at a multiple of ",
                entry_alignment),
            "put .p2align 8 before the kernel's label");
    }
    if (address_ % descriptor_alignment != 0) {
      error("misaligned-entry",
            cat("has its descriptor at ", hex(address_), ", which is no multiple of ",
                descriptor_alignment),
            "put .p2align 6 before .amdhsa_kernel");
    }
    if (function != nullptr && function->is_function && function->address != entry()) {
      warn("stray-entry",
           cat("starts at ", hex(entry()), ", but the function of that name is at ",
               hex(function->address)),
           "check that .symbol in the metadata names this kernel's own descriptor");
    }
  }

  void check_wave_size() {
    if (!processor_.has_wave32 && (descriptor_.asks_for_wave32() || kernel_.is_wave32())) {
      error("wave-size", cat("is for waves of 32 lanes, but ", processor_.name, " has only 64"),
            "compile it again for this target; in assembly, set .wavefront_size to 64");
    } else if (wave_size() != kernel_.wave_size) {
      error("descriptor-mismatch",
            cat("has waves of ", wave_size(), " lanes in its descriptor, but of ",
                kernel_.wave_size, " in its metadata"),
            "make .wavefront_size and .amdhsa_wavefront_size32 say what the code is written for");
    }
  }

  void compare_with_metadata() {
    compare_bytes("LDS", "group_segment_fixed_size", descriptor_.lds_bytes, kernel_.lds_bytes,
                  processor_.lds_granule());
    compare_bytes("scratch", "private_segment_fixed_size", descriptor_.scratch_bytes,
                  kernel_.scratch_bytes);
    if (descriptor_.kernarg_bytes > kernel_.kernarg_bytes) {
      warn("descriptor-mismatch",
           cat("has ", count_of(descriptor_.kernarg_bytes, "byte"),
               " of arguments in its descriptor, but ", kernel_.kernarg_bytes, " in its metadata"),
           "list every argument in .args, and make .kernarg_segment_size agree");
    }
    if (kernel_.vgprs > vgprs()) {
      warn("descriptor-mismatch",
           cat("has ", count_of(kernel_.vgprs, "VGPR"), " in its metadata, but its descriptor ",
               "grants ", vgprs()),
           "make .vgpr_count agree with .amdhsa_next_free_vgpr");
    }
  }

  void check_limits() {
    limit("LDS", std::max(descriptor_.lds_bytes, kernel_.lds_bytes),
          processor_.workgroup_lds_bytes());
    limit("scratch for each work-item", std::max(descriptor_.scratch_bytes, kernel_.scratch_bytes),
          processor_.max_scratch_per_wave() / wave_size());

    const KernelMetadata granted{.vgprs = vgprs(), .wave_size = wave_size()};
    const unsigned fitting =
        std::min(simds * occupancy_of(granted, processor_).waves * wave_size(), largest_workgroup);
    if (kernel_.max_workgroup_size > fitting) {
      warn(
          "resource-limit",
          cat("allows workgroups of ", kernel_.max_workgroup_size, ", but with ",
              count_of(vgprs(), "VGPR"), " at most ", fitting, " work-items fit ", processor_.name),
          cat("lower .max_flat_workgroup_size to ", fitting,
              fitting < largest_workgroup ? ", or use fewer registers" : ""));
    }
  }

 private:
  [[nodiscard]] std::uint64_t entry() const { return address_ + descriptor_.entry_offset; }
  [[nodiscard]] unsigned wave_size() const { return descriptor_.is_wave32(processor_) ? 32 : 64; }
  [[nodiscard]] unsigned vgprs() const {
    return descriptor_.vgpr_blocks() * processor_.vgpr_granule(wave_size() == 32);
  }

  // A launch gets what the metadata says, in whole granules. A larger number there only wastes
  // memory.
  void compare_bytes(std::string_view memory, std::string_view key, unsigned in_descriptor,
                     unsigned in_metadata, unsigned granule = 1) {
    if (in_descriptor == in_metadata) return;
    const bool falls_short = in_descriptor > align_up(in_metadata, granule);
    add(falls_short ? Severity::error : Severity::warning, "descriptor-mismatch",
        cat("has ", count_of(in_descriptor, "byte"), " of ", memory, " in its descriptor, but ",
            in_metadata, " in its metadata"),
        cat("give .amdhsa_", key, " and the metadata's .", key, " the size that the code uses"));
  }

  void limit(std::string_view memory, std::uint64_t bytes, std::uint64_t most) {
    if (bytes <= most) return;
    error("resource-limit",
          cat("needs ", bytes, " bytes of ", memory, ", and ", processor_.name, " has ", most),
          "make its arrays smaller");
  }

  void error(std::string rule, std::string_view problem, std::string fix) {
    add(Severity::error, std::move(rule), problem, std::move(fix));
  }
  void warn(std::string rule, std::string_view problem, std::string fix) {
    add(Severity::warning, std::move(rule), problem, std::move(fix));
  }
  void add(Severity severity, std::string rule, std::string_view problem, std::string fix) {
    findings_.push_back({{.status = Status::no_code_for_device,
                          .rule = std::move(rule),
                          .message = cat("kernel ", quote(demangled(kernel_.name)), ' ', problem),
                          .fix = std::move(fix),
                          .severity = severity},
                         kernel_.name});
  }

  const CodeObject& object_;
  const Processor& processor_;
  const KernelMetadata& kernel_;
  KernelDescriptor descriptor_;
  std::uint64_t address_;
  Findings& findings_;
};

}  // namespace

std::optional<KernelDescriptor> descriptor_at(const CodeObject& object, const Symbol* symbol) {
  if (symbol == nullptr || !symbol->is_defined) return std::nullopt;
  const Segment* segment = object.segment_holding(symbol->address, sizeof(KernelDescriptor));
  if (segment == nullptr) return std::nullopt;
  const std::uint64_t offset = symbol->address - segment->address;
  if (!fits(offset, sizeof(KernelDescriptor), segment->file_size)) return KernelDescriptor{};
  return load<KernelDescriptor>(&object.bytes[segment->file_offset + offset]);
}

Findings descriptor_faults(const CodeObject& object,
                           std::span<const KernelMetadata* const> kernels) {
  std::unordered_map<std::string_view, const Symbol*> symbols;
  for (const Symbol& symbol : object.symbols) symbols.emplace(symbol.name, &symbol);
  Findings findings;
  for (const KernelMetadata* kernel : kernels) {
    const Symbol* symbol = symbols[kernel->symbol];
    const auto descriptor = descriptor_at(object, symbol);
    if (!descriptor) continue;
    Rules rules(object, *kernel, *descriptor, symbol->address, findings);
    rules.check_start();
    rules.check_placement(symbols[kernel->name]);
    rules.check_wave_size();
    rules.compare_with_metadata();
    rules.check_limits();
  }
  return findings;
}

Result<> check_startable(const CodeObject& object, const KernelMetadata& kernel) {
  const Symbol* symbol = object.find_symbol(kernel.symbol);
  Findings findings;
  if (const auto descriptor = descriptor_at(object, symbol))
    Rules(object, kernel, *descriptor, symbol->address, findings).check_start();
  return findings.empty() ? Result<>() : findings.front().diagnostic;
}

}  // namespace wavekiln
