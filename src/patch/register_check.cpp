#include "patch/register_check.h"

#include <algorithm>

#include "disasm/register_use.h"
#include "object/metadata_edit.h"
#include "object/names.h"
#include "object/occupancy.h"
#include "support/text.h"

namespace wavekiln {
namespace {

using namespace disasm;

void widen(RegisterUse& use, const RegisterUse& more) {
  use = {std::max(use.vgprs, more.vgprs), std::max(use.agprs, more.agprs),
         std::max(use.sgprs, more.sgprs), use.vcc || more.vcc,
         use.flat_scratch || more.flat_scratch};
}

class Checker {
 public:
  Checker(Outline& outline, Dictionary& dictionary)
      : index_(outline), target_(outline.summary.target), dictionary_(dictionary) {}

  std::optional<Overflow> check(const KernelMetadata& kernel) {
    const auto reached = index_.reached_from(kernel.symbol);
    if (reached.empty() || !reached.front().piece->is_descriptor) return std::nullopt;
    std::vector<const Piece*> code;
    RegisterUse use;
    for (const auto& [section, piece] : reached) {
      if (section->is_code()) widen(use, use_of(*code.emplace_back(piece)));
    }
    const unsigned special =
        special_sgprs(*target_.processor, use.vcc, target_.xnack == Setting::on, use.flat_scratch);
    const auto descriptor = load<KernelDescriptor>(reached.front().piece->bytes.data());
    Overflow overflow{kernel,
                      {use.vgprs, use.agprs, use.sgprs + special},
                      granted_by(descriptor, *target_.processor)};
    if (exceeded(use, special, overflow.granted).empty()) return std::nullopt;
    for (const Piece* piece : code) {
      if (blame(*piece, special, overflow)) return overflow;
    }
    return std::nullopt;
  }

 private:
  const RegisterUse& use_of(const Piece& piece) {
    const auto [found, is_new] = uses_.try_emplace(&piece);
    RegisterUse& use = found->second;
    if (is_new) {
      for_each_instruction(dictionary_, piece.bytes,
                           [&](auto, const Entry& entry) { widen(use, registers_in(entry.text)); });
    }
    return use;
  }

  static std::string exceeded(const RegisterUse& use, unsigned special,
                              const RegisterCounts& granted) {
    const auto say = [](char file, unsigned used, unsigned count, std::string_view noun) {
      return cat(file, used - 1, ", but its descriptor grants ", count_of(count, noun));
    };
    if (use.vgprs > granted.vgprs) return say('v', use.vgprs, granted.vgprs, "VGPR");
    if (use.agprs > granted.agprs) return say('a', use.agprs, granted.agprs, "AGPR");
    if (use.sgprs == 0 || use.sgprs + special <= granted.sgprs) return "";
    return cat(say('s', use.sgprs, granted.sgprs, "SGPR"),
               special == 0 ? "" : cat(", of which VCC and its like take ", special));
  }

  bool blame(const Piece& piece, unsigned special, Overflow& overflow) {
    Diagnostic& found = overflow.diagnostic;
    for_each_instruction(dictionary_, piece.bytes, [&](std::size_t at, const Entry& entry) {
      if (!found.rule.empty()) return;
      const std::string excess = exceeded(registers_in(entry.text), special, overflow.granted);
      if (excess.empty()) return;
      found = {Status::compile_failed, "register-overflow",
               cat("kernel ", quote(demangled(overflow.kernel.name)), " uses ", excess),
               "use a lower register, or let `--fit-registers` raise the descriptor",
               cat("at ", quote(piece.name()), '+', hex(at), ": ", entry.text)};
    });
    return !found.rule.empty();
  }

  const PieceIndex index_;
  TargetId target_;
  Dictionary& dictionary_;
  std::unordered_map<const Piece*, RegisterUse> uses_;
};

}  // namespace

std::vector<Overflow> find_overflows(Outline& outline, Dictionaries& dictionaries) {
  Checker checker(outline, outline.dictionary_in(dictionaries));
  std::vector<Overflow> overflows;
  for (const KernelMetadata& kernel : outline.summary.kernels) {
    if (auto overflow = checker.check(kernel)) overflows.push_back(std::move(*overflow));
  }
  return overflows;
}

Result<> fit_registers(Outline& outline, const Overflow& overflow, std::vector<Diagnostic>& notes) {
  const Processor& processor = *outline.summary.target.processor;
  const KernelMetadata& before = overflow.kernel;
  Piece& piece = *PieceIndex(outline).find(before.symbol).piece;
  auto descriptor = load<KernelDescriptor>(piece.bytes.data());
  Diagnostic refusal = overflow.diagnostic;
  refusal.fix =
      cat("use fewer registers: no descriptor for ", processor.name, " can grant that many");
  if (!grant(descriptor, overflow.used, processor)) return refusal;
  piece.bytes = outline.keep(to_bytes(std::as_bytes(std::span(&descriptor, 1))));

  RegisterCounts counts = overflow.used;
  if (processor.has_unified_registers() && counts.agprs != 0)
    counts.vgprs = descriptor.accumulator_offset();
  KernelMetadata after = before;
  after.vgprs = std::max(before.vgprs, counts.vector_total(processor));
  after.agprs = std::max(before.agprs, counts.agprs);
  after.sgprs = std::max(before.sgprs, counts.sgprs);
  for (Note& note : outline.notes) {
    if (note.is_metadata()) set_register_counts(note.contents, after);
  }

  const auto change = [](std::string_view what, unsigned from, unsigned to) {
    return from == to ? cat(what, ' ', to) : cat(what, ' ', from, " -> ", to);
  };
  const unsigned waves = occupancy_of(after, processor).waves;
  Diagnostic report{
      .rule = "registers-raised",
      .message =
          cat("kernel ", quote(demangled(before.name)), ": ",
              change("VGPRs", before.vgprs, after.vgprs), ", ",
              change("SGPRs", before.sgprs, after.sgprs), ", ",
              change("occupancy", occupancy_of(before, processor).waves, waves), " waves per SIMD"),
      .severity = Severity::note};
  const unsigned largest_group = 4 * waves * after.wave_size;
  if (largest_group < after.max_workgroup_size && waves < occupancy_of(before, processor).waves) {
    report.severity = Severity::warning;
    report.detail =
        cat("workgroups of more than ", largest_group, " work-items no longer fit a compute unit");
    report.fix = "use fewer registers if the program launches larger ones";
  }
  notes.push_back(report);
  return {};
}

}  // namespace wavekiln
