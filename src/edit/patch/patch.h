#pragma once

#include <map>
#include <span>

#include "edit/patch/replacement.h"
#include "formats/container/device_file.h"

namespace wavekiln {

struct PatchOptions {
  std::string target;  // What the replacements have to be for, if not empty.
  int bundle = -1;
  bool add_target = false;
  bool fit_registers = false;
  bool force = false;  // Faults that would not stop the code from loading are only warnings.
};

struct Patched {
  // Of the entries of one image.
  struct Targets {
    std::vector<TargetId> held;
    std::vector<TargetId> changed;
  };

  std::map<std::size_t, Patchwork> images;  // By number. They refer to the file.
  std::map<std::size_t, Targets> targets;   // For each of those.
  std::vector<Diagnostic> notes;
};

// Finds the code object that each replacement is for, and gives the images that change.
Result<Patched> patch_images(const DeviceFile& file, std::span<const Replacement> replacements,
                             const PatchOptions& options);

// Whether the file has the object that it was listed from, or else one of its kernels.
bool belongs_to(const Replacement& replacement, const DeviceFile& file);

}  // namespace wavekiln
