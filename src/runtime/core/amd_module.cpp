#include "runtime/core/amd_module.h"

#include "diagnose/descriptor_rules.h"
#include "diagnose/lookup.h"
#include "formats/object/descriptor.h"
#include "formats/object/parameter_types.h"
#include "support/try.h"

namespace wavekiln::backend {
namespace {

// What HIP assumes when the metadata does not say.
constexpr std::uint32_t default_max_workgroup_size = 1024;

// The descriptor has been checked.
bool spans_compute_units(const KernelMetadata& metadata, const CodeObject& object) {
  const std::uint64_t address = object.find_symbol(metadata.symbol)->address;
  const Segment& segment = *object.segment_holding(address, sizeof(KernelDescriptor));
  const std::uint64_t offset = address - segment.address;
  return object.target.processor->has_wave32 &&
         fits(offset, sizeof(KernelDescriptor), segment.file_size) &&
         bit_field(load<KernelDescriptor>(&object.bytes[segment.file_offset + offset]).rsrc1, 29,
                   1) != 0;
}

KernelInfo describe(const KernelMetadata& metadata, const CodeObject& object) {
  KernelInfo info{.name = metadata.name,
                  .max_workgroup_size = metadata.max_workgroup_size != 0
                                            ? metadata.max_workgroup_size
                                            : default_max_workgroup_size,
                  .lds_bytes = metadata.lds_bytes,
                  .scratch_bytes = metadata.scratch_bytes,
                  .vgprs = metadata.vgprs,
                  .sgprs = metadata.sgprs,
                  .needs_whole_workgroups = metadata.needs_whole_workgroups,
                  .wave_size = metadata.wave_size,
                  .spans_compute_units = spans_compute_units(metadata, object)};
  const std::vector<std::string> types = parameter_types(metadata);
  for (const ArgumentMetadata& argument : metadata.arguments) {
    if (argument.is_hidden()) continue;
    info.parameters.push_back({argument.name, argument.offset, argument.size,
                               argument.kind == "global_buffer", types[info.parameters.size()]});
  }
  return info;
}

}  // namespace

std::vector<std::string> AmdModule::kernel_names() const {
  std::vector<std::string> names;
  for (const KernelMetadata& metadata : object_.kernels) {
    if (!metadata.is_run_by_loader()) names.push_back(metadata.name);
  }
  return names;
}

std::vector<std::string> AmdModule::variable_names() const {
  std::vector<std::string> names;
  for (const Symbol& symbol : object_.symbols) {
    if (symbol.is_exported && !symbol.is_function && symbol.size > 0 &&
        !symbol.name.ends_with(".kd"))
      names.push_back(symbol.name);
  }
  return names;
}

Result<std::shared_ptr<Kernel>> AmdModule::kernel(std::string_view name) {
  const KernelMetadata& metadata = *TRY(look_up_kernel(object_, name));
  TRY(check_startable(object_, metadata));
  std::shared_ptr<Kernel> loaded = TRY(load_kernel(metadata));
  loaded->info = describe(metadata, object_);
  return loaded;
}

Result<std::span<std::byte>> AmdModule::variable(std::string_view name) {
  const Symbol& symbol = *TRY(look_up_variable(object_, name));
  return std::span(static_cast<std::byte*>(TRY(address_of(symbol))), symbol.size);
}

}  // namespace wavekiln::backend
