// The public compile calls: check the request, make one job for each target, take each from the
// cache or a worker, and bundle the results.
#include "wavekiln/compile.h"

#include <algorithm>
#include <functional>
#include <future>

#include "compile/cache.h"
#include "compile/device_libs_path.h"
#include "compile/hip_front_end.h"
#include "compile/source.h"
#include "compile/toolchain.h"
#include "compile/worker_pool.h"
#include "compile/worker_process.h"
#include "container/bundle.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic bad_option(std::string message, std::string fix) {
  return {Status::invalid_argument, "bad-option", std::move(message), std::move(fix)};
}

// In canonical spelling. One empty name if the inputs are to choose.
Result<std::vector<std::string>> requested_targets(const CompileOptions& options) {
  std::vector<std::string> given = options.more_targets;
  if (!options.target.empty()) given.insert(given.begin(), options.target);

  std::vector<std::string> targets;
  for (const std::string& text : given) {
    std::string target = TRY(TargetId::parse(text)).to_string();
    if (std::ranges::count(targets, target) == 0) targets.push_back(std::move(target));
  }
  if (targets.empty()) targets.emplace_back();
  return targets;
}

Stage last_stage_for(Format format) {
  if (format == Format::llvm) return Stage::optimised_ir;
  if (format == Format::bitcode) return Stage::bitcode;
  if (format == Format::object) return Stage::object;
  return format == Format::isa ? Stage::assembly : Stage::code_object;
}

Result<Job> make_job(std::span<const Source> sources, const CompileOptions& options) {
  if (sources.empty()) return bad_option("there is nothing to build", "give at least one source");
  if (options.opt_level < 0 || options.opt_level > 3) {
    return bad_option(cat("there is no optimisation level ", options.opt_level), "use 0 to 3");
  }
  const int version = options.code_object_version;
  if (version != 0 && (version < 3 || version > 6)) {
    return bad_option(cat("cannot write code object version ", version), "use 3 to 6");
  }
  Job job{.last_stage = last_stage_for(options.format),
          .opt_level = options.opt_level,
          .code_object_version = version,
          .kernels = options.kernels,
          .llvm_flags = options.llvm_flags,
          .device_libs_folders = device_libs_folders(options.device_libs, options.rocm)};
  if (!options.llvm.empty()) job.llvm_tools = TRY(llvm_tools_in(options.llvm));
  for (const Source& source : sources) {
    const Input& input = job.inputs.emplace_back(TRY(prepare_input(source)));
    if (job.last_stage < Stage::object && input.language != Language::ir &&
        input.language != Language::hip) {
      return bad_option(cat("the isa and llvm formats are made from IR or HIP, and ",
                            quote(input.name), " is neither"),
                        "use --format bin or fatbin");
    }
  }
  return job;
}

struct Finished {
  Outcome outcome;
  bool from_cache = false;
};

Finished run_job(const Job& job, bool use_cache) {
  const std::string worker = worker_path();
  if (!use_cache) return {run_on_worker(job, worker)};

  const CacheEntry entry(job, worker);
  if (auto cached = entry.load()) return {std::move(*cached), true};
  Outcome outcome = run_on_worker(job, worker);
  entry.save(outcome);
  return {std::move(outcome)};
}

Finished run(Job job, const std::string& target, const CompileOptions& options) {
  job.target = target;
  Outcome front_end;
  if (const Result<> lowered = lower_hip_inputs(job, options, front_end); !lowered)
    return {{.error = lowered.error()}};
  // Another LLVM is likely to be one that keeps changing.
  Finished finished = run_job(job, options.use_cache && job.llvm_tools.empty());
  finished.outcome.log.insert(0, front_end.log);
  append(finished.outcome.dependencies, front_end.dependencies);
  return finished;
}

std::vector<Finished> run_all(const Job& job, std::span<const std::string> targets,
                              const CompileOptions& options) {
  const auto policy = targets.size() > 1 ? std::launch::async : std::launch::deferred;
  std::vector<std::future<Finished>> running;
  for (const std::string& target : targets) {
    running.push_back(std::async(policy, [&] { return run(job, target, options); }));
  }
  std::vector<Finished> finished(running.size());
  std::ranges::transform(running, finished.begin(), &std::future<Finished>::get);
  return finished;
}

// Each target repeats the same warnings and dependencies.
template <class T>
void add_new(std::vector<T>& to, const std::vector<T>& items, auto key) {
  for (const T& item : items) {
    if (std::ranges::count(to, std::invoke(key, item), key) == 0) to.push_back(item);
  }
}

}  // namespace

Result<Binary> compile(std::span<const Source> sources, const CompileOptions& options) {
  const auto targets = TRY(requested_targets(options));
  const Job job = TRY(make_job(sources, options));
  if (targets.size() > 1 && job.last_stage < Stage::object) {
    return bad_option("the isa and llvm formats hold one target", "build each target by itself");
  }

  const std::vector<Finished> finished = run_all(job, targets, options);
  Binary binary{.from_cache = std::ranges::all_of(finished, &Finished::from_cache)};
  std::vector<BundleEntry> entries;
  for (const auto& [outcome, from_cache] : finished) {
    if (outcome.error) return *outcome.error;
    entries.push_back({TRY(TargetId::parse(outcome.target)), as_bytes(outcome.output)});
    add_new(binary.warnings, outcome.warnings, &Diagnostic::to_string);
    add_new(binary.dependencies, outcome.dependencies, std::identity());
    binary.log += outcome.log;
  }
  const bool wants_bundle = options.format == Format::fatbin || entries.size() > 1;
  binary.bytes = wants_bundle ? TRY(write_bundle(entries)) : to_bytes(entries.front().contents);
  return binary;
}

Result<Binary> compile(const Source& source, const CompileOptions& options) {
  return compile(std::span(&source, 1), options);
}

Result<Binary> compile(const std::filesystem::path& file, const CompileOptions& options) {
  return compile(TRY(read_source(file)), options);
}

}  // namespace wavekiln
