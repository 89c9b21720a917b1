#include "cli/compile_flags.h"

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {

void CompileFlags::describe(std::vector<Option>& options, const std::string& device_format) {
  options.insert(
      options.end(),
      {{"-O", "LEVEL", &opt_level_, "0 to 3 (default 3)"},
       {"--device-libs", "DIR", &device_libs_, "The folder of ocml.bc, if not in a usual place"},
       {"--toolkit", "DIR", &toolkit_, "The CUDA toolkit, if not in a usual place"},
       {"--no-cache", "", &no_cache_, "Neither read nor write the cache"},
       {"--pipeline", "PASSES", &mlir_.pipeline, "MLIR passes to run before the usual ones"},
       {"--print-ir", "", &mlir_.print_stages, "Print the MLIR after each stage, on stderr"},
       {"--entry", "NAME", &mlir_.entry,
        "The function that an MLIR program starts at (default main)"},
       {"--shared-libs", "FILE", &mlir_.shared_libs, "A library that an MLIR program calls"},
       {device_format, "NAME", &device_format_,
        "How an MLIR program holds its device code: fatbin, bin, or for NVIDIA isa"}});
}

Result<> CompileFlags::apply(CompileOptions& options) const {
  options.opt_level = opt_level_;
  options.device_libs = device_libs_;
  options.toolkit = toolkit_;
  options.use_cache = !no_cache_;
  options.mlir = mlir_;
  if (!device_format_.empty()) options.mlir.device_format = TRY(parse_format(device_format_));
  return {};
}

}  // namespace wavekiln::cli
