#include "formats/object/code_object.h"

#include <llvm/Object/ELF.h>

#include <algorithm>

#include "support/damage.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;
using Elf = llvm::object::ELF64LEFile;
using Section = Elf::Elf_Shdr;

Diagnostic not_a_code_object(std::string message, std::string fix) {
  return {Status::invalid_image, "not-a-code-object", std::move(message), std::move(fix)};
}

Setting setting_in(std::uint32_t flags, std::uint32_t on, std::uint32_t off) {
  if ((flags & on) == on) return Setting::on;
  return (flags & on) == off ? Setting::off : Setting::any;
}

TargetId target_in(const Processor& processor, std::uint32_t flags, int version) {
  if (version >= 4) {
    return {&processor,
            setting_in(flags, EF_AMDGPU_FEATURE_SRAMECC_ON_V4, EF_AMDGPU_FEATURE_SRAMECC_OFF_V4),
            setting_in(flags, EF_AMDGPU_FEATURE_XNACK_ON_V4, EF_AMDGPU_FEATURE_XNACK_OFF_V4)};
  }
  // Older versions have one bit for each setting. Compilers set it for code that runs either way.
  TargetId target{&processor};
  if (processor.has_sramecc && (flags & EF_AMDGPU_FEATURE_SRAMECC_V3) == 0)
    target.sramecc = Setting::off;
  if (processor.has_xnack && (flags & EF_AMDGPU_FEATURE_XNACK_V3) == 0) target.xnack = Setting::off;
  return target;
}

class Parser {
 public:
  enum class Depth : std::uint8_t { header, notes, everything };

  static Result<CodeObject> parse(ByteView bytes, std::string_view name, Depth depth,
                                  Arguments arguments = Arguments::read) {
    if (!is_elf(bytes)) {
      return not_a_code_object(
          cat(name,
              bytes.empty() ? " is empty" : " is neither a code object nor an offload bundle"),
          "compile IR and assembly first, with `wavekiln build`");
    }
    Parser parser;
    parser.object_.name = name;
    parser.arguments_ = arguments;
    // A bundle's entries need not be aligned, and LLVM reads the headers where they are.
    if (depth == Depth::header) bytes = bytes.first(std::min(bytes.size(), sizeof(Elf64_Ehdr)));
    if (depth != Depth::notes || reinterpret_cast<std::uintptr_t>(bytes.data()) % 8 != 0)
      bytes = parser.object_.bytes = to_bytes(bytes);
    TRY(parser.read(bytes, depth));
    return std::move(parser.object_);
  }

 private:
  Result<> read(ByteView bytes, Depth depth) {
    const Elf elf = TRY(checked(Elf::create(as_text(bytes))));
    TRY(read_header(elf.getHeader()));
    if (depth == Depth::header) return {};
    for (const Section& section : TRY(checked(elf.sections()))) {
      if (section.sh_type == SHT_NOTE) TRY(read_notes(elf, section));
    }
    if (depth == Depth::notes) return {};

    TRY(read_segments(elf));
    const auto sections = TRY(checked(elf.sections()));
    for (const unsigned type : {SHT_DYNSYM, SHT_SYMTAB}) {
      for (const Section& section : sections) {
        if (section.sh_type == type) TRY(read_symbols(elf, section));
      }
    }
    for (const Section& section : sections) {
      const bool is_dynamic = (section.sh_flags & SHF_ALLOC) != 0;
      if (section.sh_type == SHT_RELA && is_dynamic) TRY(read_relocations(elf, section));
    }
    return {};
  }

  [[nodiscard]] Diagnostic damaged(std::string_view reason) const {
    return damaged_file(cat(object_.name, " is a damaged ELF file: ", reason));
  }

  template <class T>
  Result<T> checked(llvm::Expected<T> value) const {
    if (!value) return damaged(llvm::toString(value.takeError()));
    return std::move(*value);
  }

  Result<> read_header(const Elf::Elf_Ehdr& header) {
    if (header.e_machine != EM_AMDGPU || header.getFileClass() != ELFCLASS64) {
      return not_a_code_object(cat(object_.name, " is an ELF file, but not one for an AMD GPU"),
                               "use the device code, as `wavekiln build` writes it");
    }
    if (header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA) {
      return Diagnostic{Status::no_code_for_device, "not-a-code-object",
                        cat(object_.name, " was not built for the amdhsa system that HIP uses"),
                        cat("compile it with the triple ", amdgpu_triple)};
    }
    const Processor* processor = find_processor_by_elf_machine(header.e_flags & EF_AMDGPU_MACH);
    if (processor == nullptr) {
      return Diagnostic{Status::no_code_for_device, "target-mismatch",
                        cat(object_.name, " names no processor that LLVM 22 knows (e_flags is ",
                            hex(header.e_flags), ')'),
                        "build it with --target, or give llc an -mcpu"};
    }
    object_.version = header.e_ident[EI_ABIVERSION] + 2;
    object_.target = target_in(*processor, header.e_flags, object_.version);
    object_.is_linked = header.e_type == ET_DYN;
    return {};
  }

  Result<> read_segments(const Elf& elf) {
    for (const auto& header : TRY(checked(elf.program_headers()))) {
      if (header.p_type != PT_LOAD) continue;
      if (!fits(header.p_offset, header.p_filesz, object_.bytes.size()) ||
          header.p_filesz > header.p_memsz) {
        return damaged("a segment lies outside the file");
      }
      if (!fits(header.p_vaddr, header.p_memsz, max_input_bytes)) {
        return damaged("a segment ends past the limit of 4 GiB");
      }
      object_.segments.push_back({.address = header.p_vaddr,
                                  .size = header.p_memsz,
                                  .file_offset = header.p_offset,
                                  .file_size = header.p_filesz,
                                  .is_writable = (header.p_flags & PF_W) != 0,
                                  .is_executable = (header.p_flags & PF_X) != 0});
    }
    return {};
  }

  Result<Symbol> read_symbol(const Elf& elf, const Section& table, const Elf::Elf_Sym& entry) {
    const llvm::StringRef names = TRY(checked(elf.getStringTableForSymtab(table)));
    return Symbol{
        .name = TRY(checked(entry.getName(names))).str(),
        .address = entry.st_value,
        .size = entry.st_size,
        .is_function = entry.getType() == STT_FUNC,
        .is_defined = entry.isDefined(),
        .is_weak = entry.getBinding() == STB_WEAK,
        .is_exported = table.sh_type == SHT_DYNSYM && entry.isDefined() && entry.isExternal()};
  }

  Result<> read_symbols(const Elf& elf, const Section& table) {
    for (const auto& entry : TRY(checked(elf.symbols(&table)))) {
      // Absolute symbols are the compiler's register counts and file names.
      if (entry.st_name == 0 || entry.isAbsolute()) continue;
      object_.symbols.push_back(TRY(read_symbol(elf, table, entry)));
    }
    return {};
  }

  Result<> read_relocations(const Elf& elf, const Section& section) {
    const Section* table = TRY(checked(elf.getSection(section.sh_link)));
    for (const auto& entry : TRY(checked(elf.relas(section)))) {
      Relocation relocation{
          .address = entry.r_offset, .type = entry.getType(false), .addend = entry.r_addend};
      if (const auto* symbol = TRY(checked(elf.getRelocationSymbol(entry, table)))) {
        relocation.symbol = TRY(read_symbol(elf, *table, *symbol));
      }
      object_.relocations.push_back(std::move(relocation));
    }
    return {};
  }

  // Linking several objects leaves one metadata note for each.
  Result<> read_notes(const Elf& elf, const Section& section) {
    TRY(checked(elf.getSectionContents(section)));
    if (section.sh_offset % 4 != 0) return damaged("a note section is misaligned");
    std::vector<Result<Metadata>> notes;
    llvm::Error error = llvm::Error::success();
    for (const auto note : elf.notes(section, error)) {
      const ByteView contents = as_bytes(note.getDescAsStringRef(4));
      if (note.getType() == NT_AMDGPU_METADATA && note.getName() == "AMDGPU")
        notes.push_back(parse_metadata(contents, arguments_));
      if (note.getType() == NT_AMD_HSA_METADATA && note.getName() == "AMD" && object_.version == 2)
        notes.push_back(parse_version2_metadata(contents));
    }
    if (error) return damaged(llvm::toString(std::move(error)));
    for (Result<Metadata>& note : notes) {
      Metadata metadata = TRY(std::move(note));
      object_.metadata_version = std::max(object_.metadata_version, metadata.version);
      if (object_.kernels.empty()) object_.kernels.swap(metadata.kernels);
      std::ranges::move(metadata.kernels, std::back_inserter(object_.kernels));
    }
    return {};
  }

  CodeObject object_;
  Arguments arguments_ = Arguments::read;
};

template <class T>
const T* find_if(const std::vector<T>& items, auto predicate) {
  const auto found = std::ranges::find_if(items, predicate);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace

bool is_amdgpu_elf(ByteView bytes) {
  return is_elf(bytes) && bytes.size() >= sizeof(Elf64_Ehdr) &&
         load<Elf64_Ehdr>(bytes.data()).e_machine == EM_AMDGPU;
}

Result<TargetId> target_of_object(ByteView bytes, std::string_view name) {
  return TRY(Parser::parse(bytes, name, Parser::Depth::header)).target;
}

Result<CodeObjectSummary> CodeObjectSummary::read(ByteView bytes, std::string_view name,
                                                  Arguments arguments) {
  return TRY(Parser::parse(bytes, name, Parser::Depth::notes, arguments));
}

Result<CodeObject> CodeObject::parse(ByteView bytes, std::string_view name) {
  return Parser::parse(bytes, name, Parser::Depth::everything);
}

const Symbol* CodeObject::find_symbol(std::string_view symbol_name) const {
  return find_if(symbols, [&](const Symbol& symbol) { return symbol.name == symbol_name; });
}

const KernelMetadata* CodeObjectSummary::find_kernel(std::string_view kernel_name) const {
  return find_if(kernels, [&](const KernelMetadata& kernel) { return kernel.name == kernel_name; });
}

const Symbol* CodeObject::function_at(std::uint64_t address) const {
  return find_if(symbols, [&](const Symbol& symbol) {
    return symbol.is_function && address - symbol.address < symbol.size;
  });
}

const Segment* CodeObject::segment_holding(std::uint64_t address, std::uint64_t size) const {
  return find_if(segments, [&](const Segment& segment) {
    return fits(address - segment.address, size, segment.size);
  });
}

}  // namespace wavekiln
