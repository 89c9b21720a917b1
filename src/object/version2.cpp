#include <llvm/Support/AMDGPUMetadata.h>

#include "object/metadata.h"

namespace wavekiln {
namespace {

namespace hsamd = llvm::AMDGPU::HSAMD;

// As later versions spell them, in the order of hsamd::ValueKind.
constexpr std::string_view argument_kinds[] = {"by_value",
                                               "global_buffer",
                                               "dynamic_shared_pointer",
                                               "sampler",
                                               "image",
                                               "pipe",
                                               "queue",
                                               "hidden_global_offset_x",
                                               "hidden_global_offset_y",
                                               "hidden_global_offset_z",
                                               "hidden_none",
                                               "hidden_printf_buffer",
                                               "hidden_default_queue",
                                               "hidden_completion_action",
                                               "hidden_multigrid_sync_arg",
                                               "hidden_hostcall_buffer"};

KernelMetadata convert(const hsamd::Kernel::Metadata& old) {
  const auto& code = old.mCodeProps;
  KernelMetadata kernel{.name = old.mName,
                        .symbol = old.mName,
                        .kernarg_bytes = static_cast<std::uint32_t>(code.mKernargSegmentSize),
                        .lds_bytes = code.mGroupSegmentFixedSize,
                        .scratch_bytes = code.mPrivateSegmentFixedSize,
                        .vgprs = code.mNumVGPRs,
                        .sgprs = code.mNumSGPRs,
                        .spilled_vgprs = code.mNumSpilledVGPRs,
                        .spilled_sgprs = code.mNumSpilledSGPRs,
                        .wave_size = code.mWavefrontSize,
                        .max_workgroup_size = code.mMaxFlatWorkGroupSize,
                        .uses_dynamic_stack = code.mIsDynamicCallStack};
  std::uint32_t offset = 0;
  for (const auto& argument : old.mArgs) {
    const auto kind = static_cast<std::size_t>(argument.mValueKind);
    offset = align_up(offset, std::max(argument.mAlign, 1U));
    kernel.arguments.push_back(
        {.name = argument.mName,
         .kind = std::string(kind < std::size(argument_kinds) ? argument_kinds[kind] : "unknown"),
         .offset = offset,
         .size = argument.mSize,
         .type = argument.mTypeName});
    offset += argument.mSize;
  }
  return kernel;
}

}  // namespace

Result<Metadata> parse_version2_metadata(ByteView note) {
  hsamd::Metadata old;
  if (hsamd::fromString(as_text(note), old)) {
    return Diagnostic{Status::no_code_for_device, "bad-metadata",
                      "the metadata is not the YAML of code object v2", "build the file again"};
  }
  Metadata metadata{.version = 2};
  for (const auto& kernel : old.mKernels) metadata.kernels.push_back(convert(kernel));
  return metadata;
}

}  // namespace wavekiln
