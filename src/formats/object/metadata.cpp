#include "formats/object/metadata.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>

#include <algorithm>

#include "formats/object/message_pack.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic bad_metadata(std::string_view problem) {
  return {Status::no_code_for_device, "bad-metadata", cat("the metadata ", problem),
          "correct the .amdgpu_metadata block, or build the file again"};
}

constexpr std::pair<std::string_view, std::uint32_t KernelMetadata::*> kernel_numbers[] = {
    {".agpr_count", &KernelMetadata::agprs},
    {".group_segment_fixed_size", &KernelMetadata::lds_bytes},
    {".kernarg_segment_size", &KernelMetadata::kernarg_bytes},
    {".max_flat_workgroup_size", &KernelMetadata::max_workgroup_size},
    {".private_segment_fixed_size", &KernelMetadata::scratch_bytes},
    {".sgpr_count", &KernelMetadata::sgprs},
    {".sgpr_spill_count", &KernelMetadata::spilled_sgprs},
    {".vgpr_count", &KernelMetadata::vgprs},
    {".vgpr_spill_count", &KernelMetadata::spilled_vgprs},
    {".wavefront_size", &KernelMetadata::wave_size}};

void read_argument(MessagePack& pack, ArgumentMetadata& argument) {
  pack.map([&](std::string_view key) {
    if (key == ".offset") return void(argument.offset = pack.number());
    if (key == ".size") return void(argument.size = pack.number());
    if (key == ".value_kind") return void(argument.kind = pack.text());
    if (key == ".name") return void(argument.name = pack.text());
    if (key == ".type_name") return void(argument.type = pack.text());
    pack.skip();
  });
}

void read_kernel(MessagePack& pack, KernelMetadata& kernel, Arguments arguments) {
  pack.map([&](std::string_view key) {
    for (const auto& [name, field] : kernel_numbers) {
      if (key == name) return void(kernel.*field = pack.number());
    }
    if (key == ".args" && arguments == Arguments::skip) return pack.skip_unchecked();
    if (key == ".args")
      return pack.array_into(kernel.arguments,
                             [&](auto& argument) { read_argument(pack, argument); });
    if (key == ".name") return void(kernel.name = pack.text());
    if (key == ".symbol") return void(kernel.symbol = pack.text());
    if (key == ".kind") return void(kernel.kind = pack.text());
    if (key == ".cluster_dims") {
      unsigned axis = 0;
      return pack.array([&] { kernel.cluster[axis++ % 3] = pack.number(); });
    }
    if (key == ".uses_dynamic_stack") return void(kernel.uses_dynamic_stack = pack.number() != 0);
    if (key == ".uniform_work_group_size")
      return void(kernel.needs_whole_workgroups = pack.number() != 0);
    pack.skip();
  });
}

// Keys are checked first, since the Document is undefined on some.
bool is_whole_document(ByteView note) {
  MessagePack pack(note);
  pack.skip();
  return pack.is_sound() && llvm::msgpack::Document().readFromBlob(as_text(note), /*Multi=*/false);
}

Result<> complete(KernelMetadata& kernel) {
  if (kernel.name.empty() || kernel.symbol.empty()) {
    return bad_metadata("lists a kernel with no .name or no .symbol");
  }
  std::uint64_t end = kernel.kernarg_bytes;
  for (const ArgumentMetadata& argument : kernel.arguments)
    end = std::max(end, std::uint64_t{argument.offset} + argument.size);
  if (end > max_kernarg_bytes) {
    return bad_metadata(cat("gives ", quote(kernel.name), " more than 1 MiB of arguments"));
  }
  kernel.kernarg_bytes = end;
  return {};
}

}  // namespace

Result<Metadata> parse_metadata(ByteView note, Arguments arguments) {
  Metadata metadata;
  std::vector<std::uint32_t> version;
  MessagePack pack(note);
  pack.map([&](std::string_view key) {
    if (key == "amdhsa.version") return pack.array([&] { version.push_back(pack.number()); });
    if (key == "amdhsa.kernels")
      return pack.array_into(metadata.kernels,
                             [&](auto& kernel) { read_kernel(pack, kernel, arguments); });
    pack.skip();
  });
  if (!pack.is_sound()) return bad_metadata("is not valid MessagePack");
  // ROCm reads it with LLVM's Document, as edits do.
  if (!pack.is_plain() && !is_whole_document(note))
    return bad_metadata("has a key twice in one map, or a value of an extension type");
  if (version.size() == 2) metadata.version = 3 + static_cast<int>(std::min(version[1], 2U));
  for (KernelMetadata& kernel : metadata.kernels) TRY(complete(kernel));
  return metadata;
}

}  // namespace wavekiln
