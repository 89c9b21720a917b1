#include "emu/dispatch/kernel.h"

#include "formats/object/register_grant.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

Diagnostic bad_descriptor(const KernelMetadata& kernel, std::string_view problem, std::string fix) {
  return {Status::no_code_for_device, "bad-descriptor",
          cat("the descriptor of ", quote(kernel.name), ' ', problem), std::move(fix)};
}

}  // namespace

u64 Kernel::readable_argument_bytes() const {
  constexpr u64 slack = 256;
  const u64 preloaded_end = 4 * (descriptor.first_preloaded() + descriptor.preloaded_count());
  return align_up(std::max<u64>(metadata.kernarg_bytes, preloaded_end) + slack, slack);
}

Result<Kernel> Kernel::load(const Image& image, const KernelMetadata& metadata,
                            u64 descriptor_address, Translator translator,
                            std::unique_ptr<KernelObserver> observer) {
  const Processor& processor = image.processor();
  auto descriptor = wavekiln::load<KernelDescriptor>(pointer_to(descriptor_address));
  if (!processor.preloads_arguments()) descriptor.kernarg_preload = 0;
  if (descriptor.preloaded_count() > descriptor.user_sgpr_count(processor)) {
    return bad_descriptor(metadata, "preloads more arguments than it has user SGPRs",
                          "lower .amdhsa_user_sgpr_kernarg_preload_length");
  }

  Kernel kernel{image, metadata, descriptor_address, descriptor};
  const RegisterCounts granted = granted_by(descriptor, processor);
  kernel.registers = {std::min(granted.vgprs, processor.addressable_vgprs()), granted.agprs};
  kernel.observer = std::move(observer);
  kernel.code = std::make_unique<CodeMap>(image, kernel.is_wave32());
  translator.kernel = {&processor, kernel.registers, kernel.is_wave32(),
                       image.device().sramecc == Setting::on, descriptor.named_barriers(processor)};
  translator.code = kernel.code.get();
  if (KernelObserver* probes = kernel.observer.get())
    translator.add_probes = [probes, code = translator.code](Block& block) {
      probes->add_probes(block, *code);
    };
  const u64 skipped = descriptor.preloaded_count() > 0 ? processor.preload_prologue_bytes() : 0;
  kernel.entry_pc = descriptor_address + descriptor.entry_offset + skipped;
  kernel.program = std::make_unique<Program>(std::move(translator), kernel.entry_pc, kernel.mode());
  const Progressions ids = Progressions::of_ids();
  kernel.entry_if_ids_count_up =
      kernel.program->steps_at(kernel.entry_pc, kernel.mode(), kernel.observer ? nullptr : &ids);
  if (kernel.entry_if_ids_count_up == nullptr) {
    return bad_descriptor(metadata, "does not point at code",
                          "put the kernel's label and instructions in the .text section");
  }
  return kernel;
}

}  // namespace wavekiln::emu
