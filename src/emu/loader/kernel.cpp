#include "emu/loader/kernel.h"

#include "support/text.h"

namespace wavekiln::emu {

Result<Kernel> Kernel::load(const Image& image, const KernelMetadata& metadata, HostSimd simd) {
  constexpr unsigned vgprs_per_block = 4;
  const u64 address = image.base() + image.object().find_symbol(metadata.symbol)->address;
  const auto descriptor = wavekiln::load<KernelDescriptor>(pointer_to(address));
  const unsigned vgprs = descriptor.vgpr_blocks() * vgprs_per_block;

  auto program = std::make_unique<Program>(image, TranslationSettings{simd, image.base(), vgprs});
  const Step* entry = program->steps_at(address + descriptor.entry_offset, Mode::from(descriptor));
  if (entry == nullptr) {
    return Diagnostic{Status::no_code_for_device, "bad-descriptor",
                      cat("the descriptor of ", quote(metadata.name), " does not point at code"),
                      "put the kernel's label and instructions in the .text section"};
  }
  return Kernel{image, metadata, address, descriptor, vgprs, std::move(program), entry};
}

}  // namespace wavekiln::emu
