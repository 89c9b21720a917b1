#include "container/host_file.h"

#include <llvm/Object/ELF.h>
#include <llvm/Support/MemoryBuffer.h>

#include "container/image_size.h"

namespace wavekiln {

std::optional<Bytes> read_first_bundle(const std::string& path) {
  const auto file =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file || !(*file)->getBuffer().starts_with(llvm::ELF::ElfMagic)) return std::nullopt;
  const auto elf =
      llvm::expectedToOptional(llvm::object::ELF64LEFile::create((*file)->getBuffer()));
  if (!elf) return std::nullopt;
  const auto sections = llvm::expectedToOptional(elf->sections());
  if (!sections) return std::nullopt;
  for (const auto& section : *sections) {
    if (llvm::expectedToOptional(elf->getSectionName(section)) != ".hip_fatbin") continue;
    const auto contents = llvm::expectedToOptional(elf->getSectionContents(section));
    if (contents)
      return to_bytes(first_image_in(std::as_bytes(std::span(contents->data(), contents->size()))));
  }
  return std::nullopt;
}

}  // namespace wavekiln
