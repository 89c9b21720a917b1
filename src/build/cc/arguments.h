// hipcc's command line is clang's with a few additions. This picks out what the driver has to act
// on, and keeps everything else, in order, for clang.
#pragma once

#include <cstdint>

#include "build/compile/toolchain.h"
#include "wavekiln/compile.h"

namespace wavekiln::cc {

struct Argument {
  enum class Role : std::uint8_t {
    flag,
    side_output,  // Asks for a file besides the main output, such as a depfile.
    hip_source,
    other_source,
    kernel_source,  // AMD assembly or IR.
    linker_input,
  };

  Role role;
  Words words;  // An input's path is the last.

  [[nodiscard]] bool is_input() const { return role >= Role::hip_source; }
  [[nodiscard]] bool is_source() const { return is_input() && role != Role::linker_input; }
  [[nodiscard]] const std::string& path() const { return words.back(); }
};

// From the one that gives way to the one that counts, if several are asked for.
enum class Goal : std::uint8_t { link, objects, device_code, text, stubs };

struct Invocation {
  std::vector<Argument> arguments;
  Goal goal = Goal::link;
  std::string output;
  std::vector<TargetId> targets;
  bool wants_native = false;
  int version = 0;
  int opt_level = -1;
  Checks checks = Checks::warn;
  Toolchain::Choices choices;
  Words llvm_flags;
  std::vector<Diagnostic> notes;

  [[nodiscard]] bool has(std::string_view flag) const;
  [[nodiscard]] bool has(Argument::Role role) const;
  // What follows each use of the flag, joined to it or as the next word.
  [[nodiscard]] Words values_of(std::string_view flag) const;
};

Result<Invocation> parse_arguments(const Words& words);

}  // namespace wavekiln::cc
