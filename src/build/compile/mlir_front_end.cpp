#include "build/compile/mlir_front_end.h"

#include "build/compile/worker_pool.h"
#include "support/cache.h"
#include "support/host.h"

namespace wavekiln {
namespace {

Finished run_on_mlir_worker(const Job& job) {
  if (job.target.empty()) return {{.error = no_target(job.inputs.front().name)}};
  Finished finished = run_cached(job, installed_path("libexec/wavekiln-mlir-worker"));
  // The stages before a failure are the ones that are wanted most.
  if (finished.outcome.error && job.mlir.print_stages)
    finished.outcome.error->detail += '\n' + finished.outcome.log;
  return finished;
}

}  // namespace

Result<> lower_mlir_inputs(Job& job, Outcome& outcome) {
  for (Input& input : job.inputs) {
    if (input.language != Language::mlir) continue;
    Outcome lowered = run_on_mlir_worker({.inputs = {input},
                                          .target = job.target,
                                          .last_stage = Stage::bitcode,
                                          .mlir = job.mlir,
                                          .use_cache = job.use_cache})
                          .outcome;
    if (lowered.error) return *lowered.error;
    outcome.log += lowered.log;
    outcome.warnings.insert(outcome.warnings.end(), lowered.warnings.begin(),
                            lowered.warnings.end());
    input = {input.name, std::move(lowered.output), Language::ir};
  }
  return {};
}

Finished build_from_mlir(Job job) {
  if (job.inputs.size() != 1 || job.inputs.front().language != Language::mlir) {
    return {{.error = bad_option("a program, and SPIR-V, are made from one MLIR file",
                                 "give one .mlir file; for a HIP program, use `wavekiln cc`")}};
  }
  job.tools += identity_of(worker_path()) + identity_of(installed_path("lib/libwavekiln_mlir.so"));
  for (std::string& library : job.mlir.shared_libs) {
    std::error_code ignored;
    library = std::filesystem::absolute(library, ignored);
    job.tools += identity_of(library);
  }
  return run_on_mlir_worker(job);
}

}  // namespace wavekiln
