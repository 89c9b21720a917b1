// The host's side of kernels that come as assembly, IR or objects: what clang would have written
// had they been defined in HIP. That is the bundle, a constructor that registers it, and for each
// kernel a handle, whose address stands for it, and the stub that <<<>>> calls.
//
// It calls only the functions of HIP's launch and registration that ROCm 4.0 already had, and
// nothing of the C or C++ library.
#pragma once

#include "build/cc/device_code.h"
#include "build/cc/link_inputs.h"

namespace wavekiln::cc {

struct Stubs {
  std::string ir;
  std::vector<Diagnostic> warnings;
};

// Serves the kernels and variables that the host's inputs use. With `serves_later_links`, it serves
// the other kernels too, as far as their signatures are known.
Result<Stubs> write_stubs(const DeviceCode& code, const std::string& bundle_path,
                          const LinkInputs& host, bool serves_later_links);

}  // namespace wavekiln::cc
