// The work of `opt | llc`, for any of LLVM's targets.
#pragma once

#include <string>

#include "build/compile/job.h"

namespace llvm {
class Module;
}

namespace wavekiln {

struct Machine {
  std::string processor;
  std::string features;
};

// The module's triple chooses the target, which has to be initialised. Gives IR, assembly or a
// relocatable object, by the job's last stage. LLVM reports its errors through the module's
// context.
std::string generate_code(llvm::Module& module, const Job& job, const Machine& wanted);

}  // namespace wavekiln
