// One launch of a real program, with all that it needs to run again alone. docs/launch.md
// describes the folder that holds it. Users keep these, so every later release has to read it.
#pragma once

#include "support/bytes.h"
#include "wavekiln/runtime.h"

namespace wavekiln::observe {

struct Capture {
  // An allocation, or a variable of the module.
  struct Memory {
    std::uint64_t address = 0;  // In the program.
    std::string variable{};     // Its symbol, if it is one.
    std::string type{};         // Of its elements, if the kernel's parameters tell.
    Bytes before{};
    Bytes after{};  // Empty if the launch did not change it.

    // Narrower numbers could be taken for an address only by accident.
    [[nodiscard]] bool may_hold_pointers() const;
  };

  std::string kernel{};
  LaunchConfig config{};
  Bytes arguments{};  // As the kernel lays them out, without the hidden ones.
  std::vector<Memory> memory{};
  bool has_finished = false;

  // The folder is empty, and also gets the code object.
  [[nodiscard]] Result<> write(const std::string& folder, ByteView code) const;
  static Result<Capture> read(const std::string& folder);
  static std::string code_in(const std::string& folder) { return folder + "/code.hsaco"; }
};

// How far apart a pointer may start. Hand-written kernels pack their arguments.
inline constexpr std::size_t pointer_step_in_arguments = 4;
inline constexpr std::size_t pointer_step_in_memory = 8;

}  // namespace wavekiln::observe
