// The NT_AMDGPU_METADATA note: a MessagePack map that lists the kernels and their arguments. HIP
// knows a kernel only through this note, whatever the symbol table says.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

struct ArgumentMetadata {
  std::string name;
  std::string kind;  // "by_value", "global_buffer", "hidden_block_count_x", ...
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::string type;  // As the source spelled it, if the compiler said.

  [[nodiscard]] bool is_hidden() const { return kind.starts_with("hidden_"); }
};

struct KernelMetadata {
  std::string name;
  std::string symbol;  // Of the descriptor.
  std::string kind;    // "init" and "fini" run when the module is loaded and unloaded.
  std::vector<ArgumentMetadata> arguments;
  std::uint32_t kernarg_bytes = 0;
  std::uint32_t lds_bytes = 0;
  std::uint32_t scratch_bytes = 0;
  std::uint32_t vgprs = 0;  // With the AGPRs, where the two share a file.
  std::uint32_t agprs = 0;
  std::uint32_t sgprs = 0;
  std::uint32_t spilled_vgprs = 0;
  std::uint32_t spilled_sgprs = 0;
  std::uint32_t wave_size = 64;
  std::uint32_t max_workgroup_size = 0;
  std::array<std::uint32_t, 3> cluster{};  // In workgroups. Zeros if the launch may choose.
  bool uses_dynamic_stack = false;
  bool needs_whole_workgroups = false;

  [[nodiscard]] bool is_wave32() const { return wave_size == 32; }
  // AMD's HIP and OpenCL copy and fill memory with kernels of their own.
  [[nodiscard]] bool belongs_to_runtime() const { return name.starts_with("__amd_rocclr_"); }
  [[nodiscard]] bool is_run_by_loader() const { return kind == "init" || kind == "fini"; }
};

// The most argument bytes that a kernel may declare.
inline constexpr std::uint32_t max_kernarg_bytes = 1 << 20;

struct Metadata {
  // Of the code object: amdhsa.version is [1, 0] in v3, [1, 1] in v4, and [1, 2] in v5 and v6.
  int version = 0;
  std::vector<KernelMetadata> kernels;
};

// Arguments are most of a note, and a survey of a large library does without them.
enum class Arguments : std::uint8_t { read, skip };

Result<Metadata> parse_metadata(ByteView note, Arguments arguments = Arguments::read);
// Version 2 had YAML, with other names.
Result<Metadata> parse_version2_metadata(ByteView note);

}  // namespace wavekiln
