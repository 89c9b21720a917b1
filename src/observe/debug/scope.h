// What names mean in one lane of one wave, in one frame of its stack.
#pragma once

#include "observe/debug/debug_info.h"
#include "observe/debug/value.h"
#include "observe/replay/timeline.h"

namespace wavekiln::observe {

// The innermost first.
std::vector<Frame> stack_of(const FollowedWave& wave, u32 position, DebugInfo& info);

// "workgroup (1, 0, 0), wave 2".
std::string to_string(const WaveId& id);

struct Scope {
  struct Variable {
    std::string name;
    Value value;
    bool is_parameter = false;
  };

  const Launch& launch;
  DebugInfo& info;
  const FollowedWave& wave;
  unsigned lane;
  Frame frame;

  [[nodiscard]] const Wave& state() const { return *wave.state; }
  // A kernel with no debug information has its arguments.
  [[nodiscard]] std::vector<Variable> variables() const;
  // A variable, or with a dollar sign a register or one of the debugger's own names.
  [[nodiscard]] Result<Value> find(const std::string& name) const;
  // "v3", "s[0:1]", "vcc".
  [[nodiscard]] Result<Value> find_register(std::string_view name) const;
  [[nodiscard]] Result<TypePointer> find_type(const std::string& name) const;

 private:
  [[nodiscard]] Value value_of(llvm::DWARFDie variable) const;
  [[nodiscard]] std::vector<Variable> arguments() const;
  [[nodiscard]] std::optional<Value> find_built_in(std::string_view name) const;
};

}  // namespace wavekiln::observe
