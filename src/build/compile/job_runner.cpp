#include "build/compile/job_runner.h"

#include "build/compile/cache.h"
#include "build/compile/worker_pool.h"

namespace wavekiln {

Finished run_cached(const Job& job, const std::string& worker) {
  const CacheEntry entry(job, worker);
  if (auto cached = entry.load()) return {std::move(*cached), true};
  Outcome outcome = run_on_worker(job, worker);
  entry.save(outcome);
  return {std::move(outcome)};
}

}  // namespace wavekiln
