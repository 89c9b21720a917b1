#pragma once

#include <memory>

#include "emu/exec/program.h"
#include "object/descriptor.h"

namespace wavekiln::emu {

// A kernel of a loaded image, and its translated code.
struct Kernel {
  const Image& image;
  const KernelMetadata& metadata;
  u64 descriptor_address;
  KernelDescriptor descriptor;
  unsigned rows;  // VGPRs and AGPRs together.
  std::unique_ptr<Program> program;
  const Step* entry;

  static Result<Kernel> load(const Image& image, const KernelMetadata& metadata, HostSimd simd);
};

}  // namespace wavekiln::emu
