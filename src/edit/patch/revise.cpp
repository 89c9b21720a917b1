#include "edit/patch/revise.h"

#include <algorithm>
#include <set>

#include "diagnose/diagnosis.h"
#include "diagnose/loader_rules.h"
#include "edit/disasm/listing.h"
#include "edit/patch/edit_check.h"
#include "edit/patch/graft.h"
#include "edit/patch/interface_check.h"
#include "edit/patch/layout_check.h"
#include "edit/patch/moved_lines.h"
#include "edit/patch/register_fit.h"
#include "formats/object/sections.h"
#include "support/text.h"
#include "support/try.h"
#include "wavekiln/compile.h"

namespace wavekiln {
namespace {

using disasm::Outline;

Result<Bytes> rebuild(const Outline& outline, const std::string& name) {
  Result<Binary> built = compile(Source{"patched.s", disasm::packed_listing(outline)},
                                 {.use_cache = false, .checks = Checks::off});
  if (built) return std::move(built->bytes);
  Diagnostic error = built.error();
  error.location = {name};
  error.detail.clear();
  return error;
}

// Whether it can stand for the whole object.
bool is_complete(const Replacement& replacement, const CodeObject& old) {
  if (replacement.header) return !replacement.is_partial();
  return std::ranges::all_of(old.kernels, [&](const KernelMetadata& kernel) {
    return kernel.is_run_by_loader() || replacement.summary.find_kernel(kernel.name) != nullptr;
  });
}

// Version 5 moved the hidden arguments, and the runtime goes by the object's version.
Result<> check_same_convention(const CodeObject& old, const Replacement& part) {
  if ((old.version >= 5) == (part.summary.version >= 5)) return {};
  return Diagnostic{Status::compile_failed, "version-mismatch",
                    cat(quote(part.name), " is code object v", part.summary.version,
                        ", and cannot join the v", old.version, " kernels of ", old.name),
                    cat("compile it with -mcode-object-version=", std::max(old.version, 4))};
}

// The bundle's label stays, and so devices that the new code does not suit would still be given it.
Result<> check_same_devices(const CodeObject& old, TargetId edited, const std::string& name) {
  edited.processor = old.target.processor;
  if (combine(old.target, edited) == old.target) return {};
  return Diagnostic{Status::compile_failed, "feature-mismatch",
                    cat(quote(name), " runs only on ", edited.to_string(),
                        ", but would replace code for any ", old.target.to_string()),
                    "restore its .amdgcn_target"};
}

// The header is the old object's, so an edit to the listing's would be lost.
Result<> check_same_header(const CodeObject& old, const Replacement& part) {
  if (part.summary.version == std::max(old.version, 4)) return {};
  return Diagnostic{Status::compile_failed, "version-mismatch",
                    cat(quote(part.name), " lists only a part of ", old.name,
                        ", and so cannot change its version"),
                    "make that edit in a listing of the whole object"};
}

auto symbols_of(const CodeObject& object) {
  std::set<std::tuple<std::string_view, std::uint64_t, std::uint64_t, bool>> symbols;
  for (const Symbol& symbol : object.symbols) {
    if (symbol.is_defined && (symbol.size != 0 || symbol.is_exported))
      symbols.emplace(symbol.name, symbol.address, symbol.size, symbol.is_exported);
  }
  return symbols;
}

auto relocations_of(const CodeObject& object) {
  std::set<std::tuple<std::uint64_t, std::string_view, std::uint64_t>> relocations;
  for (const auto& [address, type, addend, symbol] : object.relocations)
    relocations.emplace(address, symbol.is_defined ? "" : std::string_view(symbol.name),
                        symbol.address + addend);
  return relocations;
}

// The old file with the new contents, if nothing has moved. That keeps its debug information.
std::optional<Bytes> overlay(const CodeObject& old, const CodeObject& edited) {
  const auto own_sections = [](const CodeObject& object) {
    std::vector<LoadedSection> sections = loaded_sections(object.bytes);
    std::erase_if(sections, [](const auto& section) {
      return section.is_made_by_linker || section.size == 0;
    });
    std::ranges::sort(sections, {}, &LoadedSection::name);
    return sections;
  };
  const auto from = own_sections(edited);
  const auto to = own_sections(old);
  const auto place = [](const LoadedSection& section) {
    return std::tuple(section.name, section.address, section.size, section.contents.size());
  };
  if (old.target != edited.target || old.version != edited.version ||
      !std::ranges::equal(from, to, {}, place, place) || symbols_of(old) != symbols_of(edited) ||
      relocations_of(old) != relocations_of(edited)) {
    return std::nullopt;
  }
  Bytes bytes = old.bytes;
  for (std::size_t index = 0; index < to.size(); ++index) {
    if (!to[index].contents.empty())
      std::ranges::copy(from[index].contents,
                        bytes.begin() + (to[index].contents.data() - old.bytes.data()));
  }
  return bytes;
}

// Directives cannot say the SGPR count that LLVM 15 wrote where the hardware ignores it.
void restore_ignored_bits(Bytes& bytes, const CodeObject& old) {
  if (old.target.processor->allocates_sgprs()) return;
  constexpr std::uint32_t sgpr_count_bits = 0xf << 6;
  for (const Symbol& symbol : old.symbols) {
    const Segment* segment = old.segment_holding(symbol.address, sizeof(KernelDescriptor));
    if (!symbol.name.ends_with(".kd") || segment == nullptr) continue;
    const std::uint64_t at = segment->file_offset + symbol.address - segment->address +
                             offsetof(KernelDescriptor, rsrc1);
    if (fits(at, 4, bytes.size()))
      store(&bytes[at], load<std::uint32_t>(&bytes[at]) |
                            (load<std::uint32_t>(&old.bytes[at]) & sgpr_count_bits));
  }
}

using Edits = std::span<const Replacement* const>;

int oldest_format(Edits edits) {
  int format = ListingHeader::handwritten_format;
  for (const Replacement* edit : edits) {
    if (edit->header) format = std::min(format, edit->header->format);
  }
  return format;
}

Result<CodeObject> with_registers_fitted(Reviser& reviser, ByteView bytes, Edits edits) {
  const std::string& name = edits.back()->name;
  CodeObject edited = TRY(CodeObject::parse(bytes, quote(name)));
  if (!reviser.fit_registers) return edited;
  std::optional<Outline> outline;
  std::set<std::string> fitted;
  for (const Finding& finding : faults_of_edit(edited, nullptr, edits, reviser.dictionaries)) {
    if (!finding.needed || !fitted.insert(finding.kernel).second) continue;
    if (!outline) outline = TRY(Outline::lift(bytes, quote(name), reviser.dictionaries));
    TRY(fit_registers(*outline, finding, *finding.needed, reviser.notes));
  }
  if (!outline) return edited;
  return CodeObject::parse(TRY(rebuild(*outline, name)), quote(name));
}

Result<> refuse_faults(Reviser& reviser, Findings findings) {
  if (reviser.force) tolerate(findings);
  for (Finding& finding : findings) {
    if (!finding.is_error() || finding.stops_load) continue;
    finding.diagnostic.fix += finding.needed ? "; --fit-registers does that for you"
                                             : "; to go on regardless, give --force";
  }
  return verdict_on(findings, reviser.notes);
}

}  // namespace

Result<Bytes> Reviser::revise(const CodeObject& old,
                              std::span<const Replacement* const> replacements) {
  TRY(check_loadable(old));
  const std::string& name = replacements.back()->name;
  Bytes bytes = old.bytes;
  bool keeps_old_code = false;
  for (const Replacement* replacement : replacements) {
    const bool is_whole = is_complete(*replacement, old);
    keeps_old_code = !is_whole || (replacement->header && replacement->header->origin);
    if (is_whole && replacements.size() > 1) {
      return Diagnostic{Status::invalid_argument, "usage",
                        cat(quote(replacement->name), " replaces all of ", old.name,
                            ", and another file changes it too"),
                        "make both edits in one listing, or list each kernel with --kernel"};
    }
    if (is_whole) bytes = replacement->object;
  }
  if (!is_complete(*replacements.front(), old)) {
    Outline outline = TRY(Outline::lift(old.bytes, old.name, dictionaries));
    for (const Replacement* part : replacements) {
      TRY(check_same_convention(old, *part));
      if (part->is_partial()) TRY(check_same_header(old, *part));
      if (part->is_partial()) TRY(check_same_devices(old, part->summary.target, part->name));
      Outline scion = TRY(Outline::lift(part->object, quote(part->name), dictionaries));
      if (!part->is_partial()) TRY(check_separable(scion));
      TRY(graft(outline, std::move(scion), part->is_partial()));
    }
    bytes = TRY(rebuild(outline, name));
  }

  const CodeObject edited = TRY(with_registers_fitted(*this, bytes, replacements));
  std::optional<Bytes> same_layout = keeps_old_code ? overlay(old, edited) : std::nullopt;
  if (same_layout) restore_ignored_bits(*same_layout, old);
  if (same_layout == old.bytes) return old.bytes;
  TRY(check_loadable(edited));
  TRY(check_same_interface(old, edited));
  if (replacements.back()->header) TRY(check_same_devices(old, edited.target, name));
  if (keeps_old_code)
    TRY(check_layout({old, edited, same_layout.has_value(), oldest_format(replacements)},
                     dictionaries));
  TRY(refuse_faults(*this, faults_of_edit(edited, &old, replacements, dictionaries)));
  const bool is_compiled_whole = !keeps_old_code && !replacements.back()->header;
  if (is_compiled_whole || has_debug_info(edited.bytes)) return edited.bytes;

  const MovedLines lines = TRY(follow_lines(old, edited, replacements, dictionaries));
  if (same_layout && lines.are_in_place) return std::move(*same_layout);
  if (lines.rows.empty()) return edited.bytes;
  notes.push_back({.rule = "debug-info-dropped",
                   .message = cat("code has moved, so of its debug information ", old.name,
                                  " keeps only the source lines"),
                   .severity = Severity::note});
  return with_line_table(edited.bytes, lines.rows);
}

Result<Bytes> Reviser::admit(const CodeObject& sibling, const Replacement& replacement) {
  const std::array edits{&replacement};
  const CodeObject added = TRY(with_registers_fitted(*this, replacement.object, edits));
  TRY(check_loadable(added));
  TRY(check_same_interface(sibling, added));
  TRY(refuse_faults(*this, faults_of_edit(added, nullptr, edits, dictionaries)));
  return added.bytes;
}

}  // namespace wavekiln
