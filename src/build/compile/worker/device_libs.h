// ROCm's device libraries are bitcode files with the math functions (ocml), the work-item and
// runtime functions (ockl), and the language built-ins that sit on them. They branch on constants
// named __oclc_*, which normally come from further files, one for each value. Those are generated
// here instead, so that old libraries serve targets that are newer than they are.
#pragma once

#include <filesystem>

#include "build/compile/job.h"
#include "formats/target/target_id.h"

namespace llvm {
class Module;
}

namespace wavekiln {

struct CodeSettings {
  TargetId target;
  int version = 0;
  bool wave64 = false;
};

std::vector<std::string> undefined_functions(const llvm::Module& module);
// Any bitcode library. Gives whether it defined anything that the module lacked.
Result<bool> link_library(llvm::Module& module, const std::filesystem::path& file,
                          Outcome& outcome);

// Brings in only what the module calls, and nothing if it calls nothing.
Result<> link_device_libs(llvm::Module& module, const Job& job, const CodeSettings& settings,
                          Outcome& outcome);

}  // namespace wavekiln
