// wavekiln-worker runs compile jobs that arrive on its socket until the socket closes.
//
// It is a process of its own because LLVM aborts on input that it cannot handle, keeps its flags in
// globals, and has a linker that is not thread-safe. It stays alive because a warm job takes a
// third of the time of a cold one.
#include <llvm/Support/TargetSelect.h>

#include "build/compile/job_server.h"
#include "build/compile/worker/pipeline.h"
#include "build/compile/worker/report.h"

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUAsmPrinter();
  return wavekiln::serve_jobs(wavekiln::run_job, wavekiln::explain_abort);
}
