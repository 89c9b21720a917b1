#include "emu/loader/kernel.h"

#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Code that preloads arguments starts with this many bytes that load them for older firmware.
constexpr u64 preload_prologue_bytes = 256;

Grant registers_of(const KernelDescriptor& descriptor, const Processor& processor, bool is_wave32) {
  const unsigned granted = descriptor.vgpr_blocks() * processor.vgpr_granule(is_wave32);
  if (!processor.has_unified_registers())
    return {std::min(granted, 256U), processor.has_agprs() ? granted : 0};
  const unsigned vgprs = std::min(descriptor.accumulator_offset(), granted);
  return {vgprs, granted - vgprs};
}

Diagnostic bad_descriptor(const KernelMetadata& kernel, std::string_view problem, std::string fix) {
  return {Status::no_code_for_device, "bad-descriptor",
          cat("the descriptor of ", quote(kernel.name), ' ', problem), std::move(fix)};
}

}  // namespace

Result<Kernel> Kernel::load(const Image& image, const KernelMetadata& metadata, HostSimd simd,
                            std::unique_ptr<KernelObserver> observer) {
  const Processor& processor = image.processor();
  const u64 address = image.base() + image.object().find_symbol(metadata.symbol)->address;
  auto descriptor = wavekiln::load<KernelDescriptor>(pointer_to(address));
  if (!processor.preloads_arguments()) descriptor.kernarg_preload = 0;
  if (descriptor.preloaded_count() > descriptor.user_sgpr_count()) {
    return bad_descriptor(metadata, "preloads more arguments than it has user SGPRs",
                          "lower .amdhsa_user_sgpr_kernarg_preload_length");
  }

  Kernel kernel{image, metadata, address, descriptor};
  kernel.registers = registers_of(descriptor, processor, kernel.is_wave32());
  kernel.observer = std::move(observer);
  kernel.program = std::make_unique<Program>(
      image, TranslationSettings{&processor, simd, image.base(), kernel.registers,
                                 kernel.is_wave32(), kernel.observer.get()});
  const u64 skipped = descriptor.preloaded_count() > 0 ? preload_prologue_bytes : 0;
  kernel.entry =
      kernel.program->steps_at(address + descriptor.entry_offset + skipped, kernel.mode());
  if (kernel.entry == nullptr) {
    return bad_descriptor(metadata, "does not point at code",
                          "put the kernel's label and instructions in the .text section");
  }
  return kernel;
}

}  // namespace wavekiln::emu
