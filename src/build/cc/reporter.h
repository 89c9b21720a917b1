// Prints what the compiler's worker and the checks have to say. A kernel is looked at when it is
// compiled and again in the program, but nothing is said twice.
#pragma once

#include <set>
#include <string>

#include "wavekiln/compile.h"

namespace wavekiln::cc {

void report(const Diagnostic& diagnostic);
void warn(std::string rule, std::string message, std::string fix);
Diagnostic usage(std::string message, std::string fix);

class Reporter {
 public:
  explicit Reporter(Checks checks) : checks_(checks) {}

  Result<Binary> compile(std::span<const Source> sources, const CompileOptions& options);
  // Looks at a file that clang has written. One without device code passes.
  Result<> check_output(const std::string& path);

 private:
  void print(std::span<const Diagnostic> warnings);

  Checks checks_;
  std::set<std::string> said_;
};

}  // namespace wavekiln::cc
