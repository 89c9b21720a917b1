#include "runtime/hip_abi/status.h"

#include <string_view>

namespace wavekiln::hip {
namespace {

// The first row that matches counts, in either direction.
constexpr std::pair<Status, Error> by_status[] = {
    {Status::invalid_argument, hipErrorInvalidValue},
    {Status::unreadable_input, hipErrorFileNotFound},
    {Status::invalid_image, hipErrorInvalidImage},
    {Status::no_code_for_device, hipErrorNoBinaryForGpu},
    {Status::not_found, hipErrorNotFound},
    {Status::no_device, hipErrorNoDevice},
    {Status::no_device, hipErrorInvalidDevice},
    {Status::out_of_memory, hipErrorOutOfMemory},
    {Status::invalid_launch, hipErrorInvalidValue},
    {Status::invalid_launch, hipErrorInvalidConfiguration},
    {Status::invalid_launch, hipErrorLaunchOutOfResources},
    {Status::illegal_address, hipErrorIllegalAddress},
    {Status::kernel_fault, hipErrorLaunchFailure},
    {Status::not_supported, hipErrorNotSupported},
};

// Where HIP draws finer lines than Status does.
constexpr std::pair<std::string_view, Error> by_rule[] = {
    {"block-too-large", hipErrorInvalidConfiguration},
    {"grid-too-large", hipErrorInvalidConfiguration},
    {"cooperative-too-large", hipErrorCooperativeLaunchTooLarge},
    {"launch-bounds", hipErrorLaunchFailure},
    {"resource-limit", hipErrorLaunchOutOfResources},
    {"already-mapped", hipErrorHostMemoryAlreadyRegistered},
    {"unknown-device", hipErrorInvalidDevice},
    {"bad-pitch", hipErrorInvalidPitchValue},
    {"bad-direction", hipErrorInvalidMemcpyDirection},
    {"not-while-capturing", hipErrorStreamCaptureUnsupported},
    {"capture-invalidated", hipErrorStreamCaptureInvalidated},
    {"capture-merge", hipErrorStreamCaptureMerge},
    {"capture-unjoined", hipErrorStreamCaptureUnjoined},
    {"capture-isolation", hipErrorStreamCaptureIsolation},
    {"capture-implicit", hipErrorStreamCaptureImplicit},
    {"captured-event", hipErrorCapturedEvent},
    {"graph-owns-memory", hipErrorNotSupported},
    {"bad-handle", hipErrorInvalidHandle},
    {"unknown-stream", hipErrorContextIsDestroyed},
    {"unregistered-kernel", hipErrorInvalidDeviceFunction},
    {"unregistered-variable", hipErrorInvalidSymbol},
};

}  // namespace

const char* name_of(Error error) {
  switch (error) {
#define HIP_STATUS(name, value) \
  case name: return #name;
#include "runtime/hip_abi/statuses.def"
#undef HIP_STATUS
  }
  return "hipErrorUnknown";
}

Error error_for(const Diagnostic& diagnostic) {
  for (const auto& [rule, error] : by_rule) {
    if (rule == diagnostic.rule) return error;
  }
  for (const auto& [status, error] : by_status) {
    if (status == diagnostic.status) return error;
  }
  return hipErrorUnknown;
}

Status status_for(Error error) {
  for (const auto& [status, known] : by_status) {
    if (known == error) return status;
  }
  return error == hipErrorHostMemoryAlreadyRegistered ? Status::invalid_argument
                                                      : Status::system_error;
}

}  // namespace wavekiln::hip
