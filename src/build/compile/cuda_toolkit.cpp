#include "build/compile/cuda_toolkit.h"

#include "build/compile/cache.h"
#include "support/cache.h"
#include "support/file.h"
#include "support/host.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "support/try.h"

namespace wavekiln {

namespace fs = std::filesystem;

fs::path CudaToolkit::root_on_path() {
  std::error_code ignored;
  fs::path root =
      fs::canonical(find_program("ptxas").value_or(""), ignored).parent_path().parent_path();
  if (root.empty() || !CudaToolkit(root).libdevice().empty()) return root;
  // The programs there may be scripts that start the real ones, and nvcc knows where those are.
  const Result<Finish> finish = run_captured({root / "bin/nvcc", "--dryrun", "-E", "none.cu"});
  constexpr std::string_view setting = "#$ TOP=";
  const std::string said = finish ? finish.value().errors : "";
  const std::size_t at = said.find(setting);
  if (at == std::string::npos) return root;
  const std::size_t start = at + setting.size();
  return said.substr(start, said.find('\n', start) - start);
}

Result<CudaToolkit> CudaToolkit::find(const fs::path& chosen) {
  std::vector<std::pair<std::string, fs::path>> places{{"--toolkit", chosen}};
  if (chosen.empty()) {
    places.clear();
    for (const char* name : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"})
      places.emplace_back(cat('$', name), environment(name));
    places.emplace_back("ptxas on the PATH", root_on_path());
    for (const char* usual : {"/usr/local/cuda", "/opt/cuda"})
      places.emplace_back("a usual place", usual);
  }
  Diagnostic error{Status::compile_failed, "no-toolkit", "the CUDA toolkit was not found",
                   "give its folder with --toolkit; or use --format isa, which needs none unless "
                   "the code calls libdevice"};
  for (const auto& [source, root] : places) {
    std::error_code ignored;
    if (!root.empty() && file_exists(root / "bin/ptxas"))
      return CudaToolkit(fs::absolute(root, ignored));
    error.detail +=
        cat("tried ", source, ": ",
            root.empty() ? "there is none" : quote(root.string()) + " has no bin/ptxas", '\n');
  }
  return error;
}

std::string CudaToolkit::libdevice() const {
  // The second is Debian's.
  for (const char* folder : {"nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"}) {
    if (std::string path = root_ / folder / "libdevice.10.bc"; file_exists(path)) return path;
  }
  return "";
}

std::string CudaToolkit::identity() const {
  return identity_of(program("ptxas")) + identity_of(program("fatbinary")) +
         identity_of(libdevice());
}

Result<Outcome> CudaToolkit::run_ptxas(const Job& job) const {
  const Input& ptx = job.inputs.front();
  const TemporaryFolder scratch = TRY(TemporaryFolder::create());
  const std::string input = scratch / "code.ptx";
  const std::string output = scratch / "code.cubin";
  TRY(write_file(input, as_bytes(ptx.contents)));
  const Finish finish = TRY(run_captured(
      {program("ptxas"), "-arch", job.target, cat("-O", job.opt_level), input, "-o", output}));
  const std::string said = replace_all(finish.output + finish.errors, input, ptx.name);
  if (finish.status == 0)
    return Outcome{.output = TRY(read_file(output)), .target = job.target, .log = said};
  return Diagnostic{Status::compile_failed, "ptx-refused",
                    cat(quote(program("ptxas")), " refused ", quote(ptx.name), " for ", job.target),
                    "correct what is listed above, or use a toolkit that knows this target", said};
}

Finished CudaToolkit::make_cubin(const Job& job) const {
  const CacheEntry entry(job, program("ptxas"));
  if (auto cached = entry.load()) return {std::move(*cached), true};
  const Result<Outcome> outcome = run_ptxas(job);
  if (!outcome) return {{.error = outcome.error()}};
  entry.save(outcome.value());
  return {outcome.value()};
}

Result<std::string> CudaToolkit::make_fatbin(std::span<const NvidiaCode> code) const {
  const TemporaryFolder scratch = TRY(TemporaryFolder::create());
  // It records the inputs' names, and takes a comma for the end of one, so it runs in their folder.
  Words command{"env", "-C", scratch / "", program("fatbinary"), "-64", "--create=all.fatbin"};
  for (const auto& [target, ptx, cubin] : code) {
    for (const auto& [kind, contents] : {std::pair("elf", &cubin), std::pair("ptx", &ptx)}) {
      const std::string file = cat(target, '.', kind);
      TRY(write_file(scratch / file, as_bytes(*contents)));
      command.push_back(cat("--image3=kind=", kind, ",sm=", target.substr(3), ",file=", file));
    }
  }
  const Finish finish = TRY(run_captured(command));
  if (finish.status == 0) return read_file(scratch / "all.fatbin");
  return Diagnostic{
      Status::compile_failed, "no-toolkit", cat(quote(program("fatbinary")), " failed"),
      "install the whole toolkit, or use --format bin", finish.output + finish.errors};
}

}  // namespace wavekiln
