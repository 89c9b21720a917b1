// Turns HIP, MLIR, LLVM IR, assembly and relocatable device objects into code that a device loads.
//
// These functions may be called from many threads at once. The work happens in worker processes
// that stay alive between calls, so a compiler abort costs the caller nothing but an error value.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln {

// One input. Its language is told from the contents, helped by the name's extension.
struct Source {
  std::string name{};  // Appears in diagnostics. Assembly may .include files beside it.
  std::string contents{};
};

WAVEKILN_API Result<Source> read_source(const std::filesystem::path& file);

enum class Format {
  bin,      // A code object, a cubin or SPIR-V. Several targets give a bundle or a fatbin.
  isa,      // Assembly text, PTX, or MLIR's text for SPIR-V.
  llvm,     // Optimised LLVM IR text.
  fatbin,   // An offload bundle, or NVIDIA's fatbin with cubins and PTX.
  bitcode,  // Optimised LLVM IR, as bitcode.
  object,   // A relocatable device object, to be linked later.
  exe,      // A whole MLIR program, which needs only libwavekiln_mlir.so.
};

// What becomes of faults that would not stop the code from loading, such as a missing wait.
enum class Checks {
  off,     // They are not looked for.
  warn,    // They go into Binary::warnings.
  strict,  // Those that are proved fail the build.
};

struct MlirOptions {
  // Passes to run first, as mlir-opt's --pass-pipeline takes them. The usual ones then lower
  // whatever is left.
  std::string pipeline{};
  bool print_stages = false;  // Puts the IR after each stage into Binary::log.

  // The rest are for Format::exe.
  std::string entry = "main";
  // By default a fatbin, or PTX if there is no CUDA toolkit.
  std::optional<Format> device_format{};
  std::vector<std::string> shared_libs{};

  bool operator==(const MlirOptions&) const = default;
};

struct CompileOptions {
  // A target id such as "gfx906", "gfx90a:xnack-", "sm_90" or "spirv". May be empty if the input
  // names its own.
  std::string target{};
  std::vector<std::string> more_targets{};
  Format format = Format::bin;
  int opt_level = 3;
  // 3 to 6. With 0, the input's own version, else the most widely loaded one.
  int code_object_version = 0;
  std::vector<std::string> kernels{};     // Ordinary IR functions to make into kernels.
  std::vector<std::string> llvm_flags{};  // As after -mllvm.
  std::filesystem::path device_libs{};    // The folder of ocml.bc; searched for when empty.
  bool use_cache = true;
  std::vector<std::string> hip_flags{};  // As for clang: any for HIP; -I, -D and -Wa for assembly.
  std::filesystem::path rocm{};          // Where HIP's headers are; searched for when empty.
  // Another LLVM's build or install folder, whose tools then compile and assemble.
  std::filesystem::path llvm{};
  std::filesystem::path toolkit{};  // CUDA's; searched for when empty.
  MlirOptions mlir{};
  Checks checks = Checks::warn;
};

struct Binary {
  std::vector<std::byte> bytes{};
  std::vector<Diagnostic> warnings{};
  std::string log{};                        // What LLVM printed, as for -print-after-all.
  std::vector<std::string> dependencies{};  // Files read besides the sources.
  bool from_cache = false;

  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  operator std::span<const std::byte>() const { return bytes; }
};

// Links all the sources into one binary.
WAVEKILN_API Result<Binary> compile(std::span<const Source> sources,
                                    const CompileOptions& options = {});
WAVEKILN_API Result<Binary> compile(const Source& source, const CompileOptions& options = {});
WAVEKILN_API Result<Binary> compile(const std::filesystem::path& file,
                                    const CompileOptions& options = {});

}  // namespace wavekiln
