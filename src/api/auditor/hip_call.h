// AMD's HIP finds out by itself that a file has no code for the device, or a module no such kernel,
// and gives a bare status. So that those can be explained, the redirector stands in front of the
// functions concerned, and tells our HSA library of each call.
#pragma once

#include <array>
#include <cstdint>

namespace wavekiln {

struct HipCall {
  enum class Kind : std::uint8_t {
    register_binary,
    register_kernel,
    load_file,
    load_image,
    find_kernel,
    launch_registered,
    launch_found,
  };

  Kind kind;
  int release;
  const char* function;
  std::array<std::uintptr_t, 4> arguments;  // The first ones.
  std::uintptr_t result;
};

// The name of a `void(const HipCall&)`.
inline constexpr const char* hip_call_listener = "wavekiln_note_hip_call";

}  // namespace wavekiln
