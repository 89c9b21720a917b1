// PTX, cubins and fatbins, as `inspect` and `extract` see them.
#pragma once

#include "edit/inspect/catalogue.h"
#include "formats/nvidia/image.h"

namespace wavekiln {

struct NvidiaFile {
  std::string path;
  std::string_view kind;                             // "ptx", "cubin", "fatbin" or "host-file".
  std::vector<nvidia::Code> code;                    // Empty if the file has none of NVIDIA's.
  std::vector<std::vector<KernelMetadata>> kernels;  // For each of those.

  static Result<NvidiaFile> open(const std::string& path, const Filter& filter);
  // For a file that could not be opened as AMD's. If it is not NVIDIA's either, that error stands.
  static Result<NvidiaFile> open_instead(const std::string& path, const Filter& filter,
                                         const Diagnostic& why_not_amd);
};

}  // namespace wavekiln
