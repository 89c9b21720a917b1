// What a caller sends to a worker, and what comes back. Each struct lists its fields once, in
// fields(), and message.h does the rest.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "support/assembly_lines.h"
#include "support/text.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// HIP and OpenCL C have become IR by the time a worker sees them, and MLIR has a worker of its own.
enum class Language : std::uint8_t { ir, assembly, object, hip, mlir, ptx, opencl };

inline bool is_for_clang(Language language) {
  return language == Language::hip || language == Language::opencl;
}
enum class Stage : std::uint8_t { optimised_ir, bitcode, assembly, object, code_object, program };

struct Input {
  std::string name;
  std::string contents;
  Language language = Language::ir;
};

struct AssemblerSymbol {
  std::string name;
  std::int64_t value = 0;
};

struct AssemblerSettings {
  std::vector<std::string> include_folders;
  std::vector<AssemblerSymbol> symbols;
  std::optional<bool> is_wave64;  // Otherwise the text says.
  bool has_cu_mode = false;
  std::string debug_folder;  // With -g: the one from which the source's name leads to it.
};

// One build for one target. The cache key is made from all of it.
struct Job {
  std::vector<Input> inputs;
  std::string target;  // Empty: the inputs' own.
  Stage last_stage = Stage::code_object;
  int opt_level = 3;
  int code_object_version = 0;
  std::vector<std::string> kernels;
  std::vector<std::string> llvm_flags;
  std::vector<std::string> device_libs_folders;  // In the order to search.
  std::string llvm_tools;  // The folder of another LLVM's programs, if those are to be used.
  std::string libdevice;   // Empty if there is no CUDA toolkit.
  std::vector<std::string> host_link_flags;
  Checks checks = Checks::warn;
  bool wants_lines = false;
  AssemblerSettings assembler;

  // For the MLIR worker, which compiles device code through the other.
  MlirOptions mlir;
  std::string toolkit;
  bool use_cache = true;

  std::string tools;  // Stands for the further files that the output depends on.
};

struct Outcome {
  std::optional<Diagnostic> error;
  std::string output;
  std::string target;
  std::vector<Diagnostic> warnings;
  std::string log;
  std::vector<std::string> dependencies;
  AssemblyLines lines;       // If the job wants them.
  bool is_cacheable = true;  // False if it depends on files that the key does not cover.
  bool worker_is_spent = false;
};

inline Diagnostic no_target(const std::string& input) {
  return {Status::invalid_argument, "no-target",
          cat(quote(input), " does not say which processor it is for"),
          "give a target, as in --target gfx906"};
}

inline Diagnostic bad_option(std::string message, std::string fix) {
  return {Status::invalid_argument, "bad-option", std::move(message), std::move(fix)};
}

inline auto fields(SourceLocation& it) { return std::tie(it.file, it.line, it.column); }

inline auto fields(Diagnostic& it) {
  return std::tie(it.status, it.rule, it.message, it.fix, it.detail, it.location, it.severity);
}

inline auto fields(AssemblerSymbol& it) { return std::tie(it.name, it.value); }
inline auto fields(AssemblerSettings& it) {
  return std::tie(it.include_folders, it.symbols, it.is_wave64, it.has_cu_mode, it.debug_folder);
}
inline auto fields(AssemblyLine& it) {
  return std::tie(it.offset, it.file, it.line, it.line_before);
}
inline auto fields(SymbolLines& it) { return std::tie(it.symbol, it.lines); }
inline auto fields(AssemblyLines& it) { return std::tie(it.files, it.symbols); }

inline auto fields(Input& it) { return std::tie(it.name, it.contents, it.language); }

inline auto fields(MlirOptions& it) {
  return std::tie(it.pipeline, it.print_stages, it.entry, it.device_format, it.shared_libs);
}

inline auto fields(Job& it) {
  return std::tie(it.inputs, it.target, it.last_stage, it.opt_level, it.code_object_version,
                  it.kernels, it.llvm_flags, it.device_libs_folders, it.llvm_tools, it.libdevice,
                  it.host_link_flags, it.checks, it.wants_lines, it.assembler, it.mlir, it.toolkit,
                  it.use_cache, it.tools);
}

inline auto fields(Outcome& it) {
  return std::tie(it.error, it.output, it.target, it.warnings, it.log, it.dependencies, it.lines,
                  it.is_cacheable, it.worker_is_spent);
}

}  // namespace wavekiln
