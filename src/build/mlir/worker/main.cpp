// wavekiln-mlir-worker lowers MLIR. It hands device code and linking to a worker of the other kind.
#include "build/compile/job_server.h"
#include "build/mlir/worker/lower.h"

#if __has_feature(address_sanitizer)
// MLIR's allocators are inlined, so memory that our code marks as unused is handed out by theirs.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" WAVEKILN_API const char* __asan_default_options() { return "allow_user_poisoning=0"; }
#endif

int main() {
  using namespace wavekiln;
  return serve_jobs(lowering::run_job, [](const Job& job, std::string_view reason) {
    return Diagnostic{.status = Status::compile_failed,
                      .rule = "llvm-abort",
                      .message = cat("MLIR gave up: ", reason),
                      .fix = "see how far it gets with --print-ir",
                      .location = {job.inputs.front().name}};
  });
}
