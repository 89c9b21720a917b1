// Compiles one input at a time, and puts clang's commands together.
#pragma once

#include "build/cc/arguments.h"
#include "build/cc/reporter.h"
#include "support/temporary_folder.h"

namespace wavekiln::cc {

// An error with this rule has been explained by clang already.
inline constexpr std::string_view reported_by_clang = "clang";

Result<> run_clang(const Words& command);

// As hipcc does: the environment's, else those of the cards here. Else the emulator's.
Result<std::vector<TargetId>> native_targets();

class Compiler {
 public:
  Compiler(const Invocation& invocation, const Toolchain& toolchain, const TemporaryFolder& scratch)
      : it_(invocation), toolchain_(toolchain), scratch_(scratch) {}

  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }
  [[nodiscard]] const TemporaryFolder& scratch() const { return scratch_; }
  Reporter& reporter() { return reporter_; }
  std::string next_object();
  // HIP sources are built for these, unless the command names targets.
  void follow_targets(std::vector<TargetId> targets) { kernel_targets_ = std::move(targets); }

  Result<> prepare_for_hip();
  [[nodiscard]] Words whole_command(bool links) const;
  [[nodiscard]] CompileOptions device_options() const;

  // The host's side of it.
  Result<std::string> preprocess(const Argument& source);
  Result<> compile_kernel(const Argument& input, const std::string& object);
  Result<> compile_host(const Argument& input, const std::string& object, bool is_part_of_link);

  // These two remove the file if they fail.
  [[nodiscard]] Result<> settle_version(const std::string& path) const;
  Result<> check(const std::string& path);

 private:
  Result<std::vector<TargetId>> usual_targets();
  [[nodiscard]] Words command_with(std::initializer_list<Argument::Role> roles) const;
  [[nodiscard]] Result<> write_depfile(const std::string& object, const Words& files) const;
  Result<> note_declarations(const Argument& input, const std::string& object);

  const Invocation& it_;
  const Toolchain& toolchain_;
  const TemporaryFolder& scratch_;
  Reporter reporter_{it_.checks};
  std::vector<TargetId> kernel_targets_;
  Words hip_flags_;
  unsigned objects_ = 0;
};

}  // namespace wavekiln::cc
