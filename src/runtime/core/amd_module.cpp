#include "runtime/core/amd_module.h"

#include "diagnose/descriptor_rules.h"
#include "diagnose/lookup.h"
#include "formats/object/parameter_types.h"
#include "support/try.h"

namespace wavekiln::backend {
namespace {

// What HIP assumes when the metadata does not say.
constexpr std::uint32_t default_max_workgroup_size = 1024;

KernelInfo describe(const KernelMetadata& metadata) {
  KernelInfo info{.name = metadata.name,
                  .max_workgroup_size = metadata.max_workgroup_size != 0
                                            ? metadata.max_workgroup_size
                                            : default_max_workgroup_size,
                  .lds_bytes = metadata.lds_bytes,
                  .scratch_bytes = metadata.scratch_bytes,
                  .vgprs = metadata.vgprs,
                  .sgprs = metadata.sgprs,
                  .needs_whole_workgroups = metadata.needs_whole_workgroups};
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

Result<std::shared_ptr<Kernel>> AmdModule::kernel(std::string_view name) {
  const KernelMetadata& metadata = *TRY(look_up_kernel(object_, name));
  TRY(check_startable(object_, metadata));
  std::shared_ptr<Kernel> loaded = TRY(load_kernel(metadata));
  loaded->info = describe(metadata);
  return loaded;
}

Result<std::span<std::byte>> AmdModule::variable(std::string_view name) {
  const Symbol& symbol = *TRY(look_up_variable(object_, name));
  return std::span(static_cast<std::byte*>(TRY(address_of(symbol))), symbol.size);
}

}  // namespace wavekiln::backend
