// PTX, cubins and fatbins, as `inspect` and `extract` see them.
#pragma once

#include "nvidia/image.h"
#include "patch/catalogue.h"

namespace wavekiln::cli {

struct NvidiaFile {
  std::string path;
  std::string_view kind;                             // "ptx", "cubin", "fatbin" or "host-file".
  std::vector<nvidia::Code> code;                    // Empty if the file has none of NVIDIA's.
  std::vector<std::vector<KernelMetadata>> kernels;  // For each of those.

  static Result<NvidiaFile> open(const std::string& path, const Filter& filter);
};

}  // namespace wavekiln::cli
