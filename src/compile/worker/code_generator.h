#pragma once

#include <string>

#include "compile/job.h"
#include "target/target_id.h"

namespace llvm {
class Module;
}

namespace wavekiln {

// Does the work of `opt | llc`. Gives IR, assembly or a relocatable object, by the job's last
// stage. LLVM reports its errors through the module's context.
std::string generate_code(llvm::Module& module, const Job& job, const TargetId& target,
                          bool wave64);

}  // namespace wavekiln
