#include "build/cc/link_inputs.h"

#include <llvm/Object/Archive.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Object/ELFObjectFile.h>

#include "formats/container/bundle.h"
#include "formats/container/compression.h"
#include "formats/object/code_object.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

namespace object = llvm::object;
using llvm::expectedToOptional;

Diagnostic bad_archive(const std::string& path, llvm::Error error) {
  return {Status::unreadable_input, "unreadable-input",
          cat("cannot read the archive ", quote(path), ": ", llvm::toString(std::move(error))),
          "make it again"};
}

}  // namespace

// Whatever is not understood here is left for the linker to judge.
Result<std::optional<std::string>> LinkInputs::add(const std::string& path,
                                                   const std::string& name) {
  const auto file =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) return std::optional(path);
  const std::string_view contents = (*file)->getBuffer();
  if (contents.starts_with(object::ArchiveMagic) ||
      contents.starts_with(object::ThinArchiveMagic)) {
    return add_archive(contents, path);
  }
  return TRY(add_member(contents, name)) ? std::nullopt : std::optional(path);
}

Words LinkInputs::bundle_aliases() const {
  const std::string plain = "__hip_fatbin";
  Words aliases;
  for (const auto& [symbol, user] : undefined) {
    if (symbol.starts_with(plain + '_') && !defined.contains(symbol) && defined.contains(plain))
      aliases.push_back(cat(symbol, '=', plain));
  }
  return aliases;
}

Result<bool> LinkInputs::add_member(std::string_view contents, const std::string& name) {
  if (is_amdgpu_elf(as_bytes(contents))) {
    device_objects.push_back({name, std::string(contents)});
    return true;
  }
  if (is_compressed_bundle(as_bytes(contents)))
    return add_member(as_text(TRY(expand_bundle(as_bytes(contents), quote(name)))), name);
  if (is_bundle(as_bytes(contents))) {
    // With -fgpu-rdc, clang's own bundles hold bitcode, and are clang's to link.
    const auto entries = TRY(read_bundle(as_bytes(contents), quote(name)));
    if (entries.empty() || !is_amdgpu_elf(entries.front().contents)) return false;
    for (const BundleEntry& entry : entries)
      device_objects.push_back({name, std::string(as_text(entry.contents))});
    return true;
  }

  const auto elf = expectedToOptional(object::ELF64LEObjectFile::create({contents, name}));
  if (!elf || !elf->isRelocatableObject()) return false;
  for (const object::SymbolRef symbol : elf->symbols()) {
    const std::uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    const std::string symbol_name = expectedToOptional(symbol.getName()).value_or("").str();
    if ((flags & object::SymbolRef::SF_Undefined) != 0) {
      undefined.emplace(symbol_name, name);
    } else if ((flags & object::SymbolRef::SF_Global) != 0) {
      defined.insert(symbol_name);
    }
  }
  for (const object::SectionRef section : elf->sections()) {
    if (expectedToOptional(section.getName()) != llvm::StringRef(declarations_section)) continue;
    std::ranges::move(recorded_declarations(expectedToOptional(section.getContents()).value_or("")),
                      std::back_inserter(declarations));
  }
  return false;
}

Result<std::optional<std::string>> LinkInputs::add_archive(std::string_view contents,
                                                           const std::string& path) {
  auto archive = object::Archive::create({contents, path});
  if (!archive) return bad_archive(path, archive.takeError());
  std::vector<llvm::MemoryBufferRef> members;
  llvm::Error error = llvm::Error::success();
  for (const object::Archive::Child& child : (*archive)->children(error)) {
    if (const auto member = expectedToOptional(child.getMemoryBufferRef()))
      members.push_back(*member);
  }
  if (error) return bad_archive(path, std::move(error));

  std::vector<llvm::NewArchiveMember> kept;
  for (const llvm::MemoryBufferRef member : members) {
    const std::string name = cat(path, '(', member.getBufferIdentifier().str(), ')');
    if (!TRY(add_member(member.getBuffer(), name))) kept.emplace_back(member);
  }
  if (kept.size() == members.size()) return std::optional(path);
  const std::string copy = scratch_ / cat("host-", ++copies_, ".a");
  if (llvm::Error failure =
          llvm::writeArchive(copy, kept, llvm::SymtabWritingMode::NormalSymtab,
                             object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false)) {
    return bad_archive(path, std::move(failure));
  }
  return std::optional(copy);
}

}  // namespace wavekiln::cc
