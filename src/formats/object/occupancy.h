// How many waves of a kernel one SIMD holds, by the rules that LLVM plans with.
#pragma once

#include <string_view>

#include "formats/object/metadata.h"
#include "formats/target/processor.h"

namespace wavekiln {

struct Occupancy {
  unsigned waves = 0;
  unsigned most_waves = 0;
  // "vgprs", "sgprs", "lds", or "hardware" if the kernel gets all that there are.
  std::string_view limit;
};

// For workgroups of the kernel's largest size, with no dynamic LDS.
Occupancy occupancy_of(const KernelMetadata& kernel, const Processor& processor);

}  // namespace wavekiln
