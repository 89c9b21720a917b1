#include "runtime/core/launch_checks.h"

#include "runtime/core/grid.h"
#include "runtime/core/occupancy.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

std::string text_of(Dim3 size) { return cat(size.x, 'x', size.y, 'x', size.z); }

Diagnostic refuse(const KernelInfo& kernel, std::string rule, std::string_view reason,
                  std::string fix) {
  return {Status::invalid_launch, std::move(rule),
          cat("cannot launch ", quote(kernel.name), ": ", reason), std::move(fix)};
}

Result<> check_shape(const DeviceInfo& device, const KernelInfo& kernel,
                     const LaunchConfig& config) {
  const Dim3 grid = config.grid;
  const Dim3 block = config.block;
  const std::uint32_t dynamic_lds = config.dynamic_lds_bytes;
  bool is_empty = false;
  std::uint64_t group_size = 1;
  for (const auto axis : all_axes) {
    if (grid.*axis > device.max_grid.*axis) {
      return refuse(kernel, "grid-too-large",
                    cat("a grid of ", text_of(grid), " blocks is more than the device's ",
                        text_of(device.max_grid)),
                    "put the long side of the grid along x, or loop in the kernel");
    }
    const std::uint64_t items = workitems_along(config, axis);
    if (items > device.max_workitems_per_axis) {
      return refuse(kernel, "grid-too-large",
                    cat("a grid of ", text_of(grid), " blocks of ", text_of(block),
                        " has 2^32 or more work-items along one axis"),
                    "use fewer blocks, and loop in the kernel");
    }
    is_empty = is_empty || items == 0;
    group_size = std::min<std::uint64_t>(group_size * (block.*axis), UINT32_MAX);
  }
  if (is_empty) {
    return refuse(kernel, "empty-launch",
                  cat("the grid is ", text_of(grid), " and the block ", text_of(block)),
                  "make every size at least 1, or skip the launch");
  }
  if (std::uint64_t{dynamic_lds} + kernel.lds_bytes > device.lds_bytes) {
    return refuse(kernel, "lds-too-large",
                  cat("it needs ", kernel.lds_bytes, " static and ", dynamic_lds,
                      " dynamic bytes of LDS, and the device has ", device.lds_bytes),
                  "use less shared memory");
  }
  if (group_size > device.max_workgroup_size) {
    return refuse(kernel, "block-too-large",
                  cat("a block of ", text_of(block), " is more than the device's ",
                      device.max_workgroup_size, " work-items"),
                  "use smaller blocks, and more of them");
  }
  if (group_size > kernel.max_workgroup_size) {
    return refuse(kernel, "launch-bounds",
                  cat("a block of ", text_of(block), " is more than the ",
                      kernel.max_workgroup_size, " work-items that it was compiled for"),
                  "use smaller blocks, or raise its amdgpu-flat-work-group-size attribute "
                  "(__launch_bounds__ in HIP)");
  }
  return {};
}

Result<> check_partial_workgroups(const KernelInfo& kernel, const LaunchConfig& config) {
  for (const auto axis : all_axes) {
    if (config.remainder.*axis == 0 || config.remainder.*axis < config.block.*axis) continue;
    return refuse(kernel, "partial-workgroup",
                  cat("a remainder of ", text_of(config.remainder), " is not less than a block of ",
                      text_of(config.block)),
                  "give 0 for an axis along which the last workgroup is whole");
  }
  if (!has_partial_workgroups(config) || !kernel.needs_whole_workgroups) return {};
  return refuse(
      kernel, "partial-workgroup",
      "the grid is not a whole number of workgroups, as its metadata asks "
      "(.uniform_work_group_size)",
      "round the grid up to whole workgroups, or compile with -fno-offload-uniform-block");
}

Result<> check_all_resident(const DeviceInfo& device, const KernelInfo& kernel,
                            const LaunchConfig& config) {
  const auto [x, y, z] = config.grid;
  const Dim3 block = config.block;
  const std::uint64_t most = std::uint64_t{compute_units_for(device, kernel)} *
                             groups_per_compute_unit(device, kernel, block.x * block.y * block.z,
                                                     config.dynamic_lds_bytes);
  if (std::uint64_t{x} * y <= most / z) return {};
  return refuse(kernel, "cooperative-too-large",
                cat("a cooperative grid of ", text_of(config.grid), " is more than the ",
                    count_of(most, "block"), " that the device can hold at once"),
                "use fewer blocks, and loop in the kernel");
}

Diagnostic wrong_arguments(const KernelInfo& kernel, std::string_view problem) {
  Diagnostic error{Status::invalid_argument, "argument-mismatch",
                   cat(quote(kernel.name), ' ', problem),
                   "pass exactly the parameters listed above"};
  for (std::size_t index = 0; const ParameterInfo& parameter : kernel.parameters) {
    error.detail +=
        cat(index++, ": ", parameter.name.empty() ? "" : quote(parameter.name) + ", ",
            parameter.is_pointer ? "a pointer" : count_of(parameter.size, "byte"), '\n');
  }
  return error;
}

}  // namespace

Result<> check_launch(const DeviceInfo& device, const KernelInfo& kernel,
                      const LaunchConfig& config, std::span<const Argument> arguments) {
  TRY(check_partial_workgroups(kernel, config));
  TRY(check_shape(device, kernel, config));
  if (const auto [x, y, z] = config.cluster;
      (x != 1 || y != 1 || z != 1) && !device.id.starts_with("emu")) {
    return Diagnostic{Status::not_supported, "bad-cluster",
                      cat("a launch on ", device.id, " cannot ask for clusters"),
                      "launch it without clusters, or on emu:gfx1250"};
  }
  if (config.cooperative && is_occupancy_known(device))
    TRY(check_all_resident(device, kernel, config));
  if (arguments.size() != kernel.parameters.size()) {
    return wrong_arguments(kernel, cat("takes ", count_of(kernel.parameters.size(), "argument"),
                                       ", but was given ", arguments.size()));
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::size_t size = arguments[index].bytes().size();
    if (size == kernel.parameters[index].size) continue;
    return wrong_arguments(kernel,
                           cat("was given ", count_of(size, "byte"), " as argument ", index));
  }
  return {};
}

}  // namespace wavekiln
