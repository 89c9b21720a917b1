#include "formats/object/version3.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>

#include "formats/object/code_object.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using namespace llvm::ELF;
namespace msgpack = llvm::msgpack;
using Elf = llvm::object::ELF64LEFile;

// ROCm 4.0's runtime reports an error for a key that it does not know.
constexpr llvm::StringRef later_kernel_keys[] = {
    ".uses_dynamic_stack",   ".uniform_work_group_size", ".workgroup_processor_mode",
    ".max_num_workgroups_x", ".max_num_workgroups_y",    ".max_num_workgroups_z",
    ".gfx1250_revision"};

// A set bit stands for both "on" and "either".
std::uint32_t version3_flags(const TargetId& target) {
  const Processor& processor = *target.processor;
  std::uint32_t flags = processor.elf_machine;
  if (processor.has_xnack && target.xnack != Setting::off) flags |= EF_AMDGPU_FEATURE_XNACK_V3;
  if (processor.has_sramecc && target.sramecc != Setting::off)
    flags |= EF_AMDGPU_FEATURE_SRAMECC_V3;
  return flags;
}

void erase_key(msgpack::DocNode& node, llvm::StringRef key) {
  if (node.isMap()) node.getMap().erase(node.getDocument()->getNode(key));
}

std::string version3_metadata(std::span<const llvm::StringRef> blobs) {
  // Arrays are joined, and of anything else the first stands.
  const auto join = [](msgpack::DocNode* kept, msgpack::DocNode added, msgpack::DocNode /*key*/) {
    if (kept->isMap() != added.isMap() || kept->isArray() != added.isArray()) return -1;
    return kept->isArray() ? static_cast<int>(kept->getArray().size()) : 0;
  };
  msgpack::Document document;
  for (const llvm::StringRef blob : blobs) document.readFromBlob(blob, /*Multi=*/false, join);
  if (!document.getRoot().isMap()) return blobs.front().str();

  msgpack::MapDocNode& root = document.getRoot().getMap();
  erase_key(root, "amdhsa.target");
  msgpack::ArrayDocNode version = document.getArrayNode();
  for (const unsigned part : {1, 0}) version.push_back(document.getNode(part));
  root["amdhsa.version"] = version;
  if (const auto kernels = root.find("amdhsa.kernels");
      kernels != root.end() && kernels->second.isArray()) {
    for (msgpack::DocNode& kernel : kernels->second.getArray()) {
      for (const llvm::StringRef key : later_kernel_keys) erase_key(kernel, key);
    }
  }
  std::string blob;
  document.writeToBlob(blob);
  return blob;
}

void append_note(Bytes& to, llvm::StringRef owner, std::uint32_t type, llvm::StringRef contents) {
  append_value(to, Elf64_Nhdr{static_cast<Elf64_Word>(owner.size() + 1),
                              static_cast<Elf64_Word>(contents.size()), type});
  append(to, as_bytes(owner));
  to.resize(align_up(to.size() + 1, 4));
  append(to, as_bytes(contents));
  to.resize(align_up(to.size(), 4));
}

// The object has been parsed, so its headers and notes are sound.
Bytes version3_notes(const Elf& elf, const Elf::Elf_Shdr& section) {
  Bytes notes;
  std::vector<llvm::StringRef> metadata;
  llvm::Error error = llvm::Error::success();
  for (const auto note : elf.notes(section, error)) {
    if (note.getType() == NT_AMDGPU_METADATA && note.getName() == "AMDGPU") {
      metadata.push_back(note.getDescAsStringRef(4));
    } else {
      append_note(notes, note.getName(), note.getType(), note.getDescAsStringRef(4));
    }
  }
  llvm::cantFail(std::move(error));
  if (!metadata.empty())
    append_note(notes, "AMDGPU", NT_AMDGPU_METADATA, version3_metadata(metadata));
  return notes;
}

Diagnostic cannot_convert(std::string_view name, std::string_view reason, std::string fix) {
  return {Status::compile_failed, "version-mismatch",
          cat(name, " cannot become code object v3: ", reason), std::move(fix)};
}

}  // namespace

Result<> rewrite_as_version3(std::span<std::byte> object, std::string_view name) {
  const CodeObject old = TRY(CodeObject::parse(object, name));
  if (old.version != 3 && old.version != 4) {
    return cannot_convert(name, cat("it is v", old.version), "make it again as v3 or v4");
  }
  if (!old.target.processor->has_code_object_v3()) {
    return cannot_convert(name, cat(old.target.processor->name, " is newer than that version"),
                          "use version 4");
  }

  // Headers are read from the copy, and written at the same place in the object.
  const Elf elf = llvm::cantFail(Elf::create(as_text(old.bytes)));
  const auto put = [&](const auto& field, std::uint64_t value) {
    using Field = std::remove_cvref_t<decltype(field)>;
    store(&object[reinterpret_cast<const std::byte*>(&field) - old.bytes.data()], Field(value));
  };
  put(elf.getHeader().e_ident[EI_ABIVERSION], ELFABIVERSION_AMDGPU_HSA_V3);
  put(elf.getHeader().e_flags, version3_flags(old.target));
  for (const auto& section : llvm::cantFail(elf.sections())) {
    if (section.sh_type != SHT_NOTE) continue;
    Bytes notes = version3_notes(elf, section);
    if (notes.size() > section.sh_size)
      return cannot_convert(name, "its metadata has no amdhsa.version", "add one");
    put(section.sh_size, notes.size());
    for (const auto& segment : llvm::cantFail(elf.program_headers())) {
      if (segment.p_type != PT_NOTE ||
          segment.p_offset + segment.p_filesz != section.sh_offset + section.sh_size)
        continue;
      put(segment.p_filesz, segment.p_filesz - section.sh_size + notes.size());
      put(segment.p_memsz, segment.p_memsz - section.sh_size + notes.size());
    }
    notes.resize(section.sh_size);
    std::ranges::copy(notes, object.begin() + static_cast<std::ptrdiff_t>(section.sh_offset));
  }
  return {};
}

}  // namespace wavekiln
