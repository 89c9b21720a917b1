// The device's side of kernels that come as assembly, IR or objects.
#pragma once

#include "build/cc/reporter.h"
#include "build/cc/signature.h"
#include "formats/object/code_object.h"
#include "wavekiln/compile.h"

namespace wavekiln::cc {

// A relocatable object, or a bundle of one for each target. Assembly that names its target is for
// that one alone; anything else is built for all that were asked for, or else for `fallback`.
Result<Binary> compile_kernel_source(const Source& source, CompileOptions options,
                                     std::span<const TargetId> asked,
                                     std::span<const TargetId> fallback, Reporter& reporter);

// Stock clang 22 labels whatever it assembles as version 6, even text written for version 4. This
// gives a relocatable object the oldest label that is true, if its own is too new for the runtime.
void lower_version_label(Source& object, int newest_loadable);

struct DeviceCode {
  Bytes bundle;
  std::vector<TargetId> targets;
  std::vector<Definition> kernels;  // Once for each target.
  std::vector<Symbol> variables;
  int newest_version = 0;
};

// Links the objects target by target.
Result<DeviceCode> link_device_objects(std::span<const Source> objects, CompileOptions options,
                                       std::span<const TargetId> asked, Reporter& reporter);

// Rewrites, in place, every code object and bundle in a file that clang wrote as version 4.
Result<> rewrite_file_as_version3(const std::string& path);

}  // namespace wavekiln::cc
