// The ways of launching a kernel.
#include <algorithm>

#include "api/hip/device_properties.h"
#include "api/hip/launch.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"
#include "formats/object/metadata.h"
#include "runtime/core/grid.h"
#include "support/bytes.h"
#include "support/per_thread.h"

namespace wavekiln::hip {
namespace {

constexpr unsigned largest_block = 1024;

// What stands between <<< and >>>. Arguments may launch kernels themselves, so these nest.
struct Configuration {
  Dim3 grid;
  Dim3 block;
  Size shared_size;
  Stream stream;
  Bytes arguments;  // Only in the older way of launching.
};

auto& configurations() { return per_thread<std::vector<Configuration>>(); }

// Recorded before and after the kernel.
struct Events {
  Event start = nullptr;
  Event stop = nullptr;
};

// hipLaunchAttribute.
struct LaunchAttribute {
  static constexpr int cooperative = 2;
  static constexpr int cluster = 4;

  int name;
  alignas(8) std::array<std::uint32_t, 16> value;
};

// hipLaunchConfig_t, and HIP_LAUNCH_CONFIG.
template <class SharedSize>
struct ExtendedConfig {
  Dim3 grid;
  Dim3 block;
  SharedSize shared_size;
  Stream stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;

  // The other attributes are hints.
  [[nodiscard]] LaunchConfig plain() const {
    LaunchConfig config{.grid = grid, .block = block, .dynamic_lds_bytes = lds_size(shared_size)};
    for (const auto& [name, value] : std::span(attributes, attribute_count)) {
      if (name == LaunchAttribute::cooperative) config.cooperative |= value[0] != 0;
      if (name == LaunchAttribute::cluster) config.cluster = {value[0], value[1], value[2]};
    }
    return config;
  }
};

Reply launch_on(Process& process, const void* kernel, const LaunchConfig& config, Stream stream,
                LaunchArguments arguments, Events events) {
  DeviceState& device = *TRY(find_stream(process, stream))->device;
  const Launch launch = TRY(make_launch(process, device, kernel, config, arguments));
  const auto record = [&](Event event) {
    return event != nullptr ? submit(process, RecordEvent{event, true}, queued_on(stream))
                            : Result<>();
  };
  TRY(record(events.start));
  TRY(submit(process, launch, queued_on(stream)));
  return record(events.stop);
}

// ROCm 6 tells a few refusals apart by how the launch was made.
Reply with_later_status(Reply reply, const LaunchConfig& config, bool is_registered) {
  if (release() < 6 || !reply.explanation) return reply;
  const std::string& rule = reply.explanation->rule;
  const bool cooperates = is_registered && config.cooperative;
  if (rule == "unknown-stream" && release() == 6 && !cooperates) reply.code = hipErrorInvalidValue;
  if (rule == "block-too-large" && cooperates) reply.code = hipErrorInvalidConfiguration;
  if (rule == "lds-too-large" && cooperates) reply.code = hipErrorCooperativeLaunchTooLarge;
  if (reply.code == hipErrorNoBinaryForGpu && is_registered)
    reply.code = hipErrorInvalidDeviceFunction;
  return reply;
}

Error launch_call(const void* kernel, const LaunchConfig& config, Stream stream,
                  LaunchArguments arguments, Events events = {},
                  const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        TRY(refuse_if_handle(kernel));
        return with_later_status(launch_on(process, kernel, config, stream, arguments, events),
                                 config, true);
      },
      function);
}

Error module_launch_call(Function kernel, const LaunchConfig& config, Stream stream,
                         LaunchArguments arguments, Events events = {},
                         const char* function = __builtin_FUNCTION()) {
  if (kernel == nullptr)
    return finish_call(function, release() < 6 ? hipErrorInvalidImage : hipErrorInvalidHandle);
  return device_call(
      [&](Process& process) {
        return with_later_status(launch_on(process, kernel, config, stream, arguments, events),
                                 config, false);
      },
      function);
}

Error push_configuration(const Configuration& configuration) {
  return api_call([&] {
    configurations().push_back(configuration);
    return hipSuccess;
  });
}

}  // namespace

HIP_API Error __hipPushCallConfiguration(Dim3 grid, Dim3 block, Size shared_size, Stream stream) {
  return push_configuration({grid, block, shared_size, stream});
}

HIP_API Error __hipPopCallConfiguration(Dim3* grid, Dim3* block, Size* shared_size,
                                        Stream* stream) {
  return api_call([&] {
    if (configurations().empty()) return hipErrorMissingConfiguration;
    const Configuration& top = configurations().back();
    std::tie(*grid, *block, *shared_size, *stream) =
        std::tie(top.grid, top.block, top.shared_size, top.stream);
    configurations().pop_back();
    return hipSuccess;
  });
}

HIP_API Error hipLaunchKernel(const void* kernel, Dim3 grid, Dim3 block, void** pointers,
                              Size shared_size, Stream stream) {
  return launch_call(kernel, {grid, block, lds_size(shared_size)}, stream, {pointers});
}

// The flag lets a launch overtake earlier ones, which it need not do.
HIP_API Error hipExtLaunchKernel(const void* kernel, Dim3 grid, Dim3 block, void** pointers,
                                 Size shared_size, Stream stream, Event start, Event stop,
                                 int /*flags*/) {
  return launch_call(kernel, {grid, block, lds_size(shared_size)}, stream, {pointers},
                     {start, stop});
}

HIP_API Error hipLaunchCooperativeKernel(const void* kernel, Dim3 grid, Dim3 block, void** pointers,
                                         unsigned shared_size, Stream stream) {
  return launch_call(
      kernel, {.grid = grid, .block = block, .dynamic_lds_bytes = shared_size, .cooperative = true},
      stream, {pointers});
}

HIP_API Error hipModuleLaunchKernel(Function kernel, unsigned grid_x, unsigned grid_y,
                                    unsigned grid_z, unsigned block_x, unsigned block_y,
                                    unsigned block_z, unsigned shared_size, Stream stream,
                                    void** pointers, void** extra) {
  if (release() >= 6 && (grid_x > INT32_MAX || std::max(grid_y, grid_z) > most_blocks_high)) {
    return finish_call(__func__, Diagnostic{Status::invalid_launch, "grid-too-high",
                                            cat("ROCm's hipModuleLaunchKernel refuses a grid of ",
                                                grid_x, 'x', grid_y, 'x', grid_z, " blocks"),
                                            "keep y and z to 65536, and x below 2^31"});
  }
  return module_launch_call(kernel,
                            {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_size},
                            stream, {pointers, extra});
}

HIP_API Error hipModuleLaunchCooperativeKernel(Function kernel, unsigned grid_x, unsigned grid_y,
                                               unsigned grid_z, unsigned block_x, unsigned block_y,
                                               unsigned block_z, unsigned shared_size,
                                               Stream stream, void** pointers) {
  return module_launch_call(kernel,
                            {.grid = {grid_x, grid_y, grid_z},
                             .block = {block_x, block_y, block_z},
                             .dynamic_lds_bytes = shared_size,
                             .cooperative = true},
                            stream, {pointers});
}

HIP_API Error hipLaunchKernelExC(const ExtendedConfig<Size>* config, const void* kernel,
                                 void** pointers) {
  if (config == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  return launch_call(kernel, config->plain(), config->stream, {pointers});
}

HIP_API Error hipDrvLaunchKernelEx(const ExtendedConfig<unsigned>* config, Function kernel,
                                   void** pointers, void** extra) {
  if (config == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  return module_launch_call(kernel, config->plain(), config->stream, {pointers, extra});
}

// Its grid is in work-items.
HIP_API Error hipExtModuleLaunchKernel(Function kernel, unsigned items_x, unsigned items_y,
                                       unsigned items_z, unsigned block_x, unsigned block_y,
                                       unsigned block_z, Size shared_size, Stream stream,
                                       void** pointers, void** extra, Event start, Event stop) {
  if (block_x == 0 || block_y == 0 || block_z == 0)
    return finish_call(__func__, hipErrorInvalidValue);
  const Dim3 items{items_x, items_y, items_z};
  LaunchConfig config{.block = {block_x, block_y, block_z},
                      .dynamic_lds_bytes = lds_size(shared_size)};
  // As in ROCm, a block is cut down to a grid that is smaller, unless no device could run it.
  const bool is_possible = std::uint64_t{block_x} * block_y <= largest_block / block_z;
  for (const auto axis : all_axes) {
    if (is_possible) config.block.*axis = std::clamp(items.*axis, 1U, config.block.*axis);
    config.grid.*axis = divide_up(items.*axis, config.block.*axis);
    config.remainder.*axis = items.*axis % config.block.*axis;
  }
  return module_launch_call(kernel, config, stream, {pointers, extra}, {start, stop});
}

// Its older name, which lacks only the flags at the end, and the names that ROCm 5's headers give
// both by declaring them with C++ linkage.
#define HIP_ALIAS(name, symbol)                                \
  HIP_API decltype(hipExtModuleLaunchKernel)(name) asm(symbol) \
      __attribute__((alias("hipExtModuleLaunchKernel")))
HIP_ALIAS(hipHccModuleLaunchKernel, "hipHccModuleLaunchKernel");
HIP_ALIAS(mangled_ext_launch,
          "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_"
          "P11ihipEvent_tS6_j");
HIP_ALIAS(mangled_hcc_launch,
          "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_"
          "P11ihipEvent_tS6_");
#undef HIP_ALIAS

// The older way, of -fno-hip-new-launch-api.

HIP_API Error hipConfigureCall(Dim3 grid, Dim3 block, Size shared_size, Stream stream) {
  return push_configuration({grid, block, shared_size, stream});
}

HIP_API Error hipSetupArgument(const void* value, Size size, Size offset) {
  return api_call([&] {
    if (configurations().empty()) return hipErrorMissingConfiguration;
    if (value == nullptr || !fits(offset, size, max_kernarg_bytes)) return hipErrorInvalidValue;
    Bytes& block = configurations().back().arguments;
    block.resize(std::max(block.size(), offset + size));
    std::memcpy(block.data() + offset, value, size);
    return hipSuccess;
  });
}

HIP_API Error hipLaunchByPtr(const void* kernel) {
  if (configurations().empty()) return finish_call(__func__, hipErrorMissingConfiguration);
  Configuration top = std::move(configurations().back());
  configurations().pop_back();
  const Size size = top.arguments.size();
  std::array<std::uintptr_t, 5> extra{
      extra_buffer, reinterpret_cast<std::uintptr_t>(top.arguments.data()), extra_size,
      reinterpret_cast<std::uintptr_t>(&size), extra_end};
  return launch_call(kernel, {top.grid, top.block, lds_size(top.shared_size)}, top.stream,
                     {.extra = reinterpret_cast<void**>(extra.data())});
}

}  // namespace wavekiln::hip
