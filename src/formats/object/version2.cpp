#include <llvm/Support/AMDGPUMetadata.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include "formats/object/message_pack.h"
#include "formats/object/metadata.h"

namespace wavekiln {
namespace {

namespace hsamd = llvm::AMDGPU::HSAMD;
namespace yaml = llvm::yaml;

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

bool nests_within(yaml::Node* node, unsigned levels) {
  const auto fits_below = [&](yaml::Node* part) {
    return levels > 0 && nests_within(part, levels - 1);
  };
  if (auto* items = llvm::dyn_cast_or_null<yaml::SequenceNode>(node)) {
    for (yaml::Node& item : *items) {
      if (!fits_below(&item)) return false;
    }
  } else if (auto* pairs = llvm::dyn_cast_or_null<yaml::MappingNode>(node)) {
    for (yaml::KeyValueNode& pair : *pairs) {
      if (!fits_below(pair.getKey()) || !fits_below(pair.getValue())) return false;
    }
  }
  return node != nullptr;
}

// LLVM's reader recurses without a limit, and prints its complaints.
bool is_shallow_yaml(std::string_view text) {
  llvm::SourceMgr sources;
  sources.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
  yaml::Stream stream(text, sources);
  return nests_within(stream.begin()->getRoot(), MessagePack::deepest_nesting) && !stream.failed();
}

}  // namespace

Result<Metadata> parse_version2_metadata(ByteView note) {
  hsamd::Metadata old;
  if (!is_shallow_yaml(as_text(note)) || hsamd::fromString(as_text(note), old)) {
    return Diagnostic{Status::no_code_for_device, "bad-metadata",
                      "the metadata is not the YAML of code object v2", "build the file again"};
  }
  Metadata metadata{.version = 2};
  for (const auto& kernel : old.mKernels) metadata.kernels.push_back(convert(kernel));
  return metadata;
}

}  // namespace wavekiln
