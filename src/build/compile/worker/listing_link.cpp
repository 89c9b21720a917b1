#include "build/compile/worker/listing_link.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

#include "build/compile/worker/linker.h"
#include "build/compile/worker/report.h"
#include "formats/object/sections.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;

using Placement = ListingHeader::Placement;

struct Fit {
  bool sizes = true;
  bool addresses = true;
};

Fit compare(std::span<const LoadedSection> sections, std::span<const Placement> placements) {
  Fit fit;
  for (const LoadedSection& section : sections) {
    if (section.is_made_by_linker || section.name.starts_with(".note")) continue;
    const auto old = std::ranges::find(placements, section.name, &Placement::section);
    if (old == placements.end() || old->size != section.size) return {false, false};
    fit.addresses = fit.addresses && old->address == section.address;
  }
  return fit;
}

// The linker's own tables stay where they were if they still fit, and otherwise go last.
std::vector<std::string> pinning_flags(std::span<const LoadedSection> sections,
                                       std::span<const Placement> placements) {
  std::vector<std::string> flags;
  for (const LoadedSection& section : sections) {
    const auto old = std::ranges::find(placements, section.name, &Placement::section);
    if (old != placements.end() && section.size <= old->size)
      flags.push_back(cat("--section-start=", section.name, '=', hex(old->address)));
  }
  return flags;
}

std::vector<std::string> flags_for(const Input& object) {
  // This undoes a flag that would make the dynamic section longer than it was.
  std::vector<std::string> flags{"-Bno-symbolic"};
  // lld drops an input's build id, and has to be told to write it again.
  constexpr std::size_t note_header_bytes = 16;
  for (const LoadedSection& section : loaded_sections(as_bytes(object.contents))) {
    if (section.name == ".note.gnu.build-id" && section.contents.size() > note_header_bytes) {
      flags.push_back("--build-id=0x" +
                      llvm::toHex(as_text(section.contents.subspan(note_header_bytes))));
    }
  }
  return flags;
}

Result<std::string> link_in_place(const Input& object, const ListingHeader& header,
                                  Outcome& outcome) {
  std::vector<std::string> flags = flags_for(object);
  Outcome attempt;
  Result<std::string> linked = link_objects({&object, 1}, attempt, flags);
  outcome.worker_is_spent = attempt.worker_is_spent;
  if (!linked) return outcome.worker_is_spent ? linked : link_objects({&object, 1}, outcome);

  const std::vector<LoadedSection> sections = loaded_sections(as_bytes(linked.value()));
  const Fit fit = compare(sections, header.placements);
  if (fit.addresses || !fit.sizes || outcome.worker_is_spent) return linked;
  std::ranges::move(pinning_flags(sections, header.placements), std::back_inserter(flags));
  const Result<std::string> pinned = link_objects({&object, 1}, attempt, flags);
  outcome.worker_is_spent = attempt.worker_is_spent;
  return pinned ? pinned : linked;
}

}  // namespace

Result<> check_buildable(const Input& input, const ListingHeader& header, Stage last_stage) {
  if (split_listings(input.contents).size() > 1) {
    return compile_error("bad-listing", "this file lists several code objects",
                         "give it to `wavekiln patch`, or list one with --bundle", input.name);
  }
  if (header.identity && header.identity->version == 2 && last_stage == Stage::code_object) {
    return compile_error("version-mismatch", "LLVM 22 cannot write code object v2",
                         "build the program again as v3 or later", input.name);
  }
  return {};
}

Result<std::string> link_listing(const Input& object, const ListingHeader& header,
                                 Outcome& outcome) {
  Result<std::string> linked = link_in_place(object, header, outcome);
  if (!linked && header.is_partial && linked.error().rule == "undefined-symbol") {
    Diagnostic error = linked.error();
    error.fix = "this lists part of a code object; give it to `wavekiln patch`, or list it whole";
    return error;
  }
  std::string bytes = TRY(std::move(linked));
  if (header.identity) {
    bytes[EI_ABIVERSION] = static_cast<char>(header.identity->version - 2);
    store(&bytes[offsetof(Elf64_Ehdr, e_flags)], header.identity->elf_flags);
  }
  return bytes;
}

}  // namespace wavekiln
