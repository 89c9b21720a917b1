#include "api/hip/launch.h"

#include <algorithm>

#include "api/hip/registry.h"
#include "runtime/core/launch_checks.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

Diagnostic bad_arguments(const KernelInfo& kernel, std::string_view problem) {
  return {Status::invalid_argument, "argument-mismatch",
          cat("the launch of ", quote(kernel.name), ' ', problem),
          cat("pass its ", count_of(kernel.parameters.size(), "argument"),
              " in kernelParams, or in extra as {BUFFER_POINTER, block, BUFFER_SIZE, &size, END}")};
}

Result<std::vector<Argument>> gather(const KernelInfo& kernel, LaunchArguments given) {
  if (given.pointers != nullptr && given.extra != nullptr) {
    return bad_arguments(kernel, "has both kernelParams and extra");
  }
  const auto is_marker = [&](int index, std::uintptr_t marker) {
    return reinterpret_cast<std::uintptr_t>(given.extra[index]) == marker;
  };
  if (given.extra != nullptr &&
      !(is_marker(0, extra_buffer) && is_marker(2, extra_size) && is_marker(4, extra_end))) {
    return bad_arguments(kernel, "has a malformed extra list");
  }

  // HIP goes by the kernel's own layout, and ignores the size in `extra`.
  const auto* block =
      given.extra != nullptr ? static_cast<const std::byte*>(given.extra[1]) : nullptr;
  std::vector<Argument> arguments;
  for (const ParameterInfo& parameter : kernel.parameters) {
    const void* value = block != nullptr ? block + parameter.offset : nullptr;
    if (given.pointers != nullptr) value = given.pointers[arguments.size()];
    if (value == nullptr) return bad_arguments(kernel, cat("lacks argument ", arguments.size()));
    arguments.emplace_back(value, parameter.size);
  }
  return arguments;
}

}  // namespace

ArgumentBlock::ArgumentBlock(const KernelInfo& kernel, std::span<const Argument> values) {
  for (const ParameterInfo& parameter : kernel.parameters) {
    bytes_.resize(std::max<Size>(bytes_.size(), Size{parameter.offset} + parameter.size));
    std::ranges::copy(values[offsets_.size()].bytes(), bytes_.begin() + parameter.offset);
    offsets_.push_back(parameter.offset);
  }
}

ArgumentBlock& ArgumentBlock::operator=(const ArgumentBlock& other) {
  if (this == &other) return *this;
  bytes_ = other.bytes_;
  offsets_ = other.offsets_;
  return *this;
}

void** ArgumentBlock::pointers() {
  pointers_.resize(offsets_.size());
  std::ranges::transform(offsets_, pointers_.begin(), [&](Size at) { return bytes_.data() + at; });
  return pointers_.data();
}

Result<> refuse_if_handle(const void* function) {
  const Result<Process*> process = this_process();
  if (!process || registry().knows(function) ||
      !process.value()->functions.has_given(static_cast<Function>(const_cast<void*>(function))))
    return {};
  return Diagnostic{
      Status::invalid_argument, "unregistered-kernel",
      "this call takes a __global__ function, and was given a hipFunction_t",
      "use the call for modules, such as hipModuleLaunchKernel or hipFuncGetAttribute"};
}

Result<std::shared_ptr<FunctionState>> find_kernel(Process& process, DeviceState& device,
                                                   const void* function) {
  const auto handle = static_cast<Function>(const_cast<void*>(function));
  if (!registry().knows(function) && process.functions.has_given(handle))
    return process.functions.find(handle);
  return process.functions.find(TRY(registry().function(process, device, function)));
}

Result<Launch> make_launch(Process& process, DeviceState& device, const void* function,
                           const LaunchConfig& config, LaunchArguments arguments) {
  const auto state = TRY(find_kernel(process, device, function));
  const KernelInfo& kernel = state->kernel.info();
  const std::vector<Argument> values = TRY(gather(kernel, arguments));
  TRY(check_launch(device.device.info(), kernel, config, values));
  return Launch{function, config, ArgumentBlock(kernel, values)};
}

}  // namespace wavekiln::hip
