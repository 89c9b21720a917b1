#include "cli/run_mlir.h"

#include <cstdio>
#include <cstdlib>

#include "build/compile/worker_pool.h"
#include "runtime/backends/registry.h"
#include "support/file.h"
#include "support/program.h"
#include "support/try.h"

namespace wavekiln::cli {

bool is_mlir_file(const std::string& path) {
  return path.ends_with(".mlir") || path.ends_with(".mlirbc");
}

Result<> run_mlir_program(const std::string& path, std::string device, const std::string& target,
                          const CompileFlags& flags) {
  if (device.empty()) {
    device = TRY(choose_device_for_source(target));
    report("wavekiln: running on " + device);
  }
  CompileOptions options{.target = target, .format = Format::exe};
  if (target.empty()) options.target = TRY(describe_device(device)).target;
  TRY(flags.apply(options));
  const Binary program = TRY(compile(std::filesystem::path(path), options));
  std::fputs(program.log.c_str(), stderr);
  report(program.warnings);

  stop_idle_workers();
  setenv("WAVEKILN_DEVICE", device.c_str(), /*overwrite=*/1);
  const Descriptor file = TRY(file_in_memory(program.text()));
  return become({file.path()});
}

}  // namespace wavekiln::cli
