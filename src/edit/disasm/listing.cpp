#include "edit/disasm/listing.h"

#include <llvm/BinaryFormat/ELF.h>

#include <bit>

#include "edit/disasm/descriptor_text.h"
#include "edit/disasm/metadata_text.h"
#include "formats/object/names.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::disasm {
namespace {

using namespace llvm::ELF;

constexpr std::size_t flush_bytes = 1 << 16;

std::string_view type_text(std::uint32_t type) {
  if (type == SHT_INIT_ARRAY) return "@init_array";
  if (type == SHT_FINI_ARRAY) return "@fini_array";
  return type == SHT_NOBITS ? "@nobits" : "@progbits";
}

class Lister {
 public:
  // With no dictionary, the listing is a packed one.
  Lister(const Outline& outline, Dictionary* dictionary, const Sink& sink,
         Annotate annotate = nullptr)
      : outline_(outline), dictionary_(dictionary), sink_(sink), annotate_(std::move(annotate)) {
    for (const KernelMetadata& kernel : outline.summary.kernels) kernels_[kernel.symbol] = &kernel;
  }

  Result<Counts> write() {
    write_preamble();
    // Code first: it is what people look for, and a descriptor copies its kernel's attributes.
    for (const bool code : {true, false}) {
      for (const Section& section : outline_.sections) {
        if (section.is_code() == code) TRY(write_section(section));
      }
    }
    for (const Note& note : outline_.notes) write_note(note);
    TRY(sink_(text_));
    return counts_;
  }

 private:
  [[nodiscard]] bool is_for_reading() const { return dictionary_ != nullptr; }

  void write_preamble() {
    TargetId target = outline_.summary.target;
    target.processor = &target.processor->in_llvm();
    text_ = cat(outline_.header.to_string(), "\n\t.amdgcn_target \"", amdgpu_triple, "--",
                target.to_string(), "\"\n\t.amdhsa_code_object_version ",
                std::max(outline_.summary.version, 4), '\n');
    for (const Label& label : outline_.undefined) write_attributes(text_, label);
    for (const Label& label : outline_.constants) {
      write_attributes(text_, label);
      text_ += cat("\t.set ", symbol_text(label.name), ", ", hex(label.offset), '\n');
    }
  }

  Result<> write_section(const Section& section) {
    text_ += section.name == ".text" && section.is_code()
                 ? "\n\t.text\n"
                 : cat("\n\t.section ", symbol_text(section.name), ",\"a",
                       (section.flags & SHF_WRITE) != 0 ? "w" : "",
                       (section.flags & SHF_EXECINSTR) != 0 ? "x" : "", "\",",
                       type_text(section.type), '\n');
    for (const Piece& piece : section.pieces) {
      write_piece(section, piece);
      if (text_.size() < flush_bytes) continue;
      TRY(sink_(text_));
      text_.clear();
    }
    return {};
  }

  void write_piece(const Section& section, const Piece& piece) {
    if (!piece.name().empty()) text_ += '\n';
    if (is_for_reading() && piece.name().starts_with("_Z") && !piece.is_descriptor)
      text_ += cat("; ", printable(demangled(piece.name())), '\n');
    if (piece.is_rigid)
      text_ += "; This code may hold distances that are not shown as labels. Keep every size.\n";
    if (piece.alignment > 1) text_ += cat("\t.p2align ", std::countr_zero(piece.alignment), '\n');
    if (!is_for_reading()) return write_data(text_, piece, false);
    if (section.is_code())
      return write_code(text_, piece, *dictionary_, annotate_ ? annotate_(piece) : Comments(),
                        counts_);
    if (!piece.is_descriptor || !write_descriptor(piece)) write_data(text_, piece, true);
  }

  // The directive names the kernel, and defines that name with ".kd" to point at it.
  bool write_descriptor(const Piece& piece) {
    if (piece.labels.size() != 1 || piece.references.size() != 1) return false;
    const Reference& entry = piece.references.front();
    if (entry.label + ".kd" != piece.name() || std::cmp_not_equal(entry.addend, entry.offset))
      return false;
    const auto directives = descriptor_directives(load<KernelDescriptor>(piece.bytes.data()),
                                                  kernels_[piece.name()], outline_.summary);
    if (!directives) return false;
    text_ += cat("\t.amdhsa_kernel ", symbol_text(entry.label), '\n', *directives,
                 "\t.end_amdhsa_kernel\n");
    return true;
  }

  void write_note(const Note& note) {
    const auto yaml =
        is_for_reading() && note.is_metadata() ? metadata_as_yaml(note.contents) : std::nullopt;
    if (yaml) {
      text_ += cat("\n\t.amdgpu_metadata\n", *yaml, "\t.end_amdgpu_metadata\n");
      return;
    }
    const std::string owner = note.owner + '\0';
    text_ += cat("\n\t.section ", symbol_text(note.section), ",\"a\",@note\n\t.p2align 2\n\t.long ",
                 owner.size(), ", ", note.contents.size(), ", ", note.type, '\n');
    for (const ByteView part : {as_bytes(owner), ByteView(note.contents)}) {
      write_bytes(text_, part, is_for_reading());
      text_ += "\t.p2align 2\n";
    }
  }

  const Outline& outline_;
  Dictionary* dictionary_;
  const Sink& sink_;
  Annotate annotate_;
  std::unordered_map<std::string_view, const KernelMetadata*> kernels_;
  std::string text_;
  Counts counts_;
};

}  // namespace

Result<Counts> write_listing(const Outline& outline, Dictionaries& dictionaries, const Sink& sink,
                             const Annotate& annotate) {
  return Lister(outline, &outline.dictionary_in(dictionaries), sink, annotate).write();
}

std::string packed_listing(const Outline& outline) {
  std::string text;
  const Sink collect = [&](std::string_view part) {
    text += part;
    return Result<>();
  };
  Lister(outline, nullptr, collect).write().value();
  return text;
}

}  // namespace wavekiln::disasm
