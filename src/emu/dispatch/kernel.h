#pragma once

#include <memory>

#include "emu/dispatch/observer.h"
#include "emu/translate/program.h"
#include "formats/object/descriptor.h"

namespace wavekiln::emu {

// A kernel of a loaded image, and its translated code.
struct Kernel {
  const Image& image;
  const KernelMetadata& metadata;
  u64 descriptor_address;
  KernelDescriptor descriptor;
  Grant registers{};
  std::unique_ptr<KernelObserver> observer{};
  std::unique_ptr<CodeMap> code{};
  std::unique_ptr<Program> program{};
  u64 entry_pc = 0;
  const Step* entry_if_ids_count_up = nullptr;  // By one, in v0.

  [[nodiscard]] bool is_wave32() const { return descriptor.is_wave32(image.processor()); }
  [[nodiscard]] unsigned wave_size() const { return is_wave32() ? 32 : 64; }
  [[nodiscard]] Mode mode() const { return Mode::from(descriptor, image.processor()); }

  // Compilers widen loads, and hand-written kernels often understate their size.
  [[nodiscard]] u64 readable_argument_bytes() const;

  // Of the translator, only the settings of the host need be filled in.
  static Result<Kernel> load(const Image& image, const KernelMetadata& metadata,
                             u64 descriptor_address, Translator translator,
                             std::unique_ptr<KernelObserver> observer);
};

}  // namespace wavekiln::emu
