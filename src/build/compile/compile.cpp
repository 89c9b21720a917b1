// The public compile calls: check the request, make one job for each target, take each from the
// cache or a worker, and bundle the results.
#include "wavekiln/compile.h"

#include <algorithm>
#include <functional>
#include <future>

#include "build/compile/assembler_flags.h"
#include "build/compile/clang_front_end.h"
#include "build/compile/cuda_toolkit.h"
#include "build/compile/device_libs_path.h"
#include "build/compile/mlir_front_end.h"
#include "build/compile/source.h"
#include "build/compile/toolchain.h"
#include "build/compile/unused_options.h"
#include "build/compile/with_lines.h"
#include "build/compile/worker_pool.h"
#include "formats/container/bundle.h"
#include "formats/target/vendor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// In canonical spelling. One empty name if the inputs are to choose.
Result<Words> requested_targets(const CompileOptions& options) {
  Words given = options.more_targets;
  if (!options.target.empty()) given.insert(given.begin(), options.target);

  Words targets;
  for (const std::string& text : given) {
    std::string target = TRY(canonical_target(text));
    if (vendor_of(target) != vendor_of(given.front()))
      return bad_option(cat("no file holds both ", given.front(), " and ", target),
                        "build each by itself");
    if (std::ranges::count(targets, target) == 0) targets.push_back(std::move(target));
  }
  if (targets.empty()) targets.emplace_back();
  return targets;
}

Stage last_stage_for(Format format) {
  if (format == Format::llvm) return Stage::optimised_ir;
  if (format == Format::bitcode) return Stage::bitcode;
  if (format == Format::object) return Stage::object;
  if (format == Format::exe) return Stage::program;
  return format == Format::isa ? Stage::assembly : Stage::code_object;
}

Result<> check_input(const Input& input, Vendor vendor, Stage last_stage) {
  if (input.language == Language::ir || input.language == Language::mlir) return {};
  if ((input.language == Language::ptx) != (vendor == Vendor::nvidia)) {
    return bad_option(cat(quote(input.name), " is code for ",
                          vendor == Vendor::nvidia ? "AMD" : "NVIDIA", " GPUs"),
                      vendor == Vendor::nvidia ? "for NVIDIA, give MLIR, LLVM IR or PTX"
                                               : "give a target, as in --target sm_90");
  }
  if (last_stage >= Stage::object || is_for_clang(input.language)) return {};
  return bad_option(cat("the isa and llvm formats are made from IR or HIP, and ", quote(input.name),
                        " is neither"),
                    "use --format bin or fatbin");
}

Result<> check_format(Format format, Vendor vendor, std::size_t targets) {
  if (vendor == Vendor::spirv && (targets > 1 || (format != Format::bin && format != Format::isa)))
    return bad_option("SPIR-V is one flavour in the bin or the isa format", "choose one of each");
  if (vendor == Vendor::nvidia && format == Format::object)
    return bad_option("there is no obj format for NVIDIA", "use isa, bin or fatbin");
  if (targets > 1 && (last_stage_for(format) < Stage::object || format == Format::exe))
    return bad_option("the isa, llvm and exe formats hold one target",
                      "build each target by itself");
  return {};
}

Result<Job> make_job(std::span<const Source> sources, const CompileOptions& options,
                     Vendor vendor) {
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
          .device_libs_folders = device_libs_folders(options.device_libs, options.rocm),
          .checks = options.checks,
          .mlir = options.mlir,
          .toolkit = options.toolkit,
          // Another LLVM is likely to be one that keeps changing.
          .use_cache = options.use_cache && options.llvm.empty()};
  if (!options.llvm.empty()) {
    if (vendor != Vendor::amd || options.format == Format::exe)
      return bad_option("another LLVM can compile only AMD device code", "leave out --llvm");
    job.llvm_tools = TRY(llvm_tools_in(options.llvm));
  }
  for (const Source& source : sources)
    TRY(check_input(job.inputs.emplace_back(TRY(prepare_input(source))), vendor, job.last_stage));
  return job;
}

Finished run(Job job, const CompileOptions& options) {
  if (job.last_stage == Stage::program || vendor_of(job.target) == Vendor::spirv)
    return build_from_mlir(std::move(job));
  if (job.inputs.size() == 1 && job.inputs.front().language == Language::ptx)
    return {{.output = job.inputs.front().contents, .target = job.target}, /*from_cache=*/true};

  Outcome front_end;
  Result<> lowered = prepare_assembly(job, options, front_end);
  if (lowered) lowered = lower_clang_inputs(job, options, front_end);
  if (lowered) lowered = lower_mlir_inputs(job, front_end);
  if (!lowered) return {{.error = lowered.error()}};
  Finished finished = run_cached(job, worker_path());
  Outcome& outcome = finished.outcome;
  outcome.log.insert(0, front_end.log);
  outcome.warnings.insert(outcome.warnings.begin(), front_end.warnings.begin(),
                          front_end.warnings.end());
  append(outcome.dependencies, front_end.dependencies);
  return finished;
}

// Each target repeats the same warnings and dependencies.
template <class T>
void add_new(std::vector<T>& to, const std::vector<T>& items, auto key) {
  for (const T& item : items) {
    if (std::ranges::count(to, std::invoke(key, item), key) == 0) to.push_back(item);
  }
}

// Runs the jobs side by side, and notes in `binary` all but their outputs.
Result<std::vector<Outcome>> run_all(std::span<const Job> jobs, Binary& binary, auto run_one) {
  const auto policy = jobs.size() > 1 ? std::launch::async : std::launch::deferred;
  std::vector<std::future<Finished>> running;
  for (const Job& job : jobs) running.push_back(std::async(policy, [&] { return run_one(job); }));

  std::vector<Outcome> outcomes;
  for (std::future<Finished>& each : running) {
    auto [outcome, from_cache] = each.get();
    if (outcome.error) return *outcome.error;
    add_new(binary.warnings, outcome.warnings, &Diagnostic::to_string);
    add_new(binary.dependencies, outcome.dependencies, std::identity());
    binary.log += outcome.log;
    binary.from_cache = binary.from_cache && from_cache;
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

Result<std::vector<Outcome>> run_for_each(const Job& job, const Words& targets,
                                          const CompileOptions& options, Binary& binary) {
  std::vector<Job> jobs(targets.size(), job);
  for (std::size_t index = 0; index < jobs.size(); ++index) jobs[index].target = targets[index];
  return run_all(jobs, binary, [&](const Job& each) { return run(each, options); });
}

bool wants_bundle(const CompileOptions& options, const Words& targets) {
  return options.format == Format::fatbin || targets.size() > 1;
}

Result<Bytes> build_for_amd_or_spirv(const Job& job, const Words& targets,
                                     const CompileOptions& options, Binary& binary) {
  const std::vector<Outcome> outcomes = TRY(run_for_each(job, targets, options, binary));
  if (!wants_bundle(options, targets)) return to_bytes(as_bytes(outcomes.front().output));
  std::vector<BundleEntry> entries;
  for (const Outcome& outcome : outcomes)
    entries.push_back({TRY(TargetId::parse(outcome.target)), as_bytes(outcome.output)});
  return write_bundle(entries);
}

// LLVM goes as far as PTX, and the toolkit does the rest.
Result<Bytes> build_for_nvidia(Job job, const Words& targets, const CompileOptions& options,
                               Binary& binary) {
  const Result<CudaToolkit> toolkit = CudaToolkit::find(options.toolkit);
  const bool wants_cubins = job.last_stage == Stage::code_object;
  if (wants_cubins && !toolkit) return toolkit.error();
  if (wants_cubins) job.last_stage = Stage::assembly;
  if (toolkit) {
    job.toolkit = toolkit->root();
    job.libdevice = toolkit->libdevice();
    job.tools = toolkit->identity();
  }
  const auto outcomes = run_for_each(job, targets, options, binary);
  if (!outcomes) {
    Diagnostic error = outcomes.error();
    if (error.rule == "no-toolkit" && error.detail.empty() && !toolkit)
      error.detail = toolkit.error().detail;
    return error;
  }
  if (!wants_cubins) return to_bytes(as_bytes(outcomes->front().output));

  std::vector<Job> jobs;
  for (const Outcome& ptx : outcomes.value()) {
    const Input& source = job.inputs.front();
    const std::string name = source.language == Language::ptx ? source.name : source.name + ".ptx";
    jobs.push_back({.inputs = {{name, ptx.output}},
                    .target = ptx.target,
                    .opt_level = job.opt_level,
                    .use_cache = job.use_cache});
  }
  const auto cubins =
      TRY(run_all(jobs, binary, [&](const Job& each) { return toolkit->make_cubin(each); }));
  if (!wants_bundle(options, targets)) return to_bytes(as_bytes(cubins.front().output));
  std::vector<NvidiaCode> code;
  for (std::size_t index = 0; index < jobs.size(); ++index)
    code.push_back({jobs[index].target, jobs[index].inputs.front().contents, cubins[index].output});
  return to_bytes(as_bytes(TRY(toolkit->make_fatbin(code))));
}

}  // namespace

Result<Binary> compile(std::span<const Source> sources, const CompileOptions& options) {
  const Words targets = TRY(requested_targets(options));
  const Vendor vendor = vendor_of(targets.front());
  const Job job = TRY(make_job(sources, options, vendor));
  TRY(check_format(options.format, vendor, targets.size()));

  Binary binary{.from_cache = true};
  binary.warnings = unused_options(options, job.inputs, vendor);
  binary.bytes =
      TRY(vendor == Vendor::nvidia ? build_for_nvidia(job, targets, options, binary)
                                   : build_for_amd_or_spirv(job, targets, options, binary));
  return binary;
}

Result<Binary> compile_with_lines(const Source& source, const CompileOptions& options,
                                  AssemblyLines& lines) {
  const Words targets = TRY(requested_targets(options));
  if (targets.size() > 1 || vendor_of(targets.front()) != Vendor::amd)
    return compile(source, options);
  Job job = TRY(make_job({&source, 1}, options, Vendor::amd));
  job.wants_lines = true;
  Binary binary;
  Outcome outcome = std::move(TRY(run_for_each(job, targets, options, binary)).front());
  binary.bytes = to_bytes(as_bytes(outcome.output));
  lines = std::move(outcome.lines);
  return binary;
}

Result<Binary> compile(const Source& source, const CompileOptions& options) {
  return compile(std::span(&source, 1), options);
}

Result<Binary> compile(const std::filesystem::path& file, const CompileOptions& options) {
  return compile(TRY(read_source(file)), options);
}

}  // namespace wavekiln
