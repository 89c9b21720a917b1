#include "build/compile/worker_pool.h"

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>

#include "build/compile/message.h"
#include "support/host.h"
#include "support/text.h"
#include "support/worker_process.h"

namespace wavekiln {
namespace {

// Some LLVM flags leave marks that nothing can undo, so a worker serves only one set of them.
struct Kind {
  std::string worker;
  std::vector<std::string> llvm_flags;

  bool operator==(const Kind&) const = default;
};

class Pool {
 public:
  // Waits for a turn. Null means that the caller has to start a worker.
  std::unique_ptr<WorkerProcess> check_out(const Kind& kind) {
    std::unique_lock lock(mutex_);
    turn_free_.wait(lock, [&] { return busy_ < limit_; });
    ++busy_;
    idle_.remove_if([](const Idle& idle) { return !idle.process->is_alive(); });
    const auto found = std::ranges::find(idle_, kind, &Idle::kind);
    if (found == idle_.end()) return nullptr;
    auto process = std::move(found->process);
    idle_.erase(found);
    return process;
  }

  void check_in(Kind kind, std::unique_ptr<WorkerProcess> process) {
    const std::scoped_lock lock(mutex_);
    --busy_;
    if (process) idle_.push_front({std::move(kind), std::move(process)});
    if (idle_.size() > 2 * limit_) idle_.pop_back();
    turn_free_.notify_one();
  }

  void stop_idle() {
    const std::scoped_lock lock(mutex_);
    idle_.clear();
  }

 private:
  struct Idle {
    Kind kind;
    std::unique_ptr<WorkerProcess> process;
  };

  const std::size_t limit_ = usable_cores();
  std::mutex mutex_;
  std::condition_variable turn_free_;
  std::size_t busy_ = 0;
  std::list<Idle> idle_;  // The most recently used first.
};

Pool& the_pool() {
  // Never destroyed, so that calls during exit work. Workers leave when their sockets close.
  static Pool& pool = *new Pool;
  return pool;
}

// If the process dies, the outcome holds an error and worker_is_spent.
Outcome run(const Job& job, WorkerProcess& process) {
  std::error_code ignored;
  const std::string directory = std::filesystem::current_path(ignored);
  if (auto outcome = decode_outcome(process.ask({directory, encode(job)}).value_or(""))) {
    outcome->log = process.take_log();
    return std::move(*outcome);
  }
  const std::string how = process.reap();
  return {.error = Diagnostic{Status::compiler_crashed, "compiler-crashed",
                              cat("the compiler ", how, " while building ",
                                  quote(job.inputs.front().name)),
                              "if nothing else killed it, this is a fault in LLVM: try a lower -O",
                              process.take_log()},
          .worker_is_spent = true};
}

}  // namespace

std::string worker_path() {
  const std::string chosen = environment("WAVEKILN_WORKER");
  return chosen.empty() ? installed_path("libexec/wavekiln-worker") : chosen;
}

void start_worker_early(const Job& job, const std::string& worker) {
  Kind kind{worker, job.llvm_flags};
  std::unique_ptr<WorkerProcess> process = the_pool().check_out(kind);
  if (!process) {
    if (auto started = WorkerProcess::start(worker)) process = std::move(started).value();
  }
  the_pool().check_in(std::move(kind), std::move(process));
}

void stop_idle_workers() { the_pool().stop_idle(); }

Outcome run_on_worker(const Job& job, const std::string& worker) {
  Pool& pool = the_pool();
  Kind kind{worker, job.llvm_flags};
  std::unique_ptr<WorkerProcess> process = pool.check_out(kind);
  Outcome outcome;
  if (!process) {
    auto started = WorkerProcess::start(worker);
    if (started) {
      process = std::move(started).value();
    } else {
      outcome.error = started.error();
    }
  }
  if (process) outcome = run(job, *process);
  if (outcome.worker_is_spent) process.reset();
  pool.check_in(std::move(kind), std::move(process));
  return outcome;
}

}  // namespace wavekiln
