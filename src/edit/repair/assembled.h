#pragma once

#include <map>

#include "edit/patch/replacement.h"

namespace wavekiln {

// An assembly text as a linked object, with the line of each instruction.
class Assembled {
 public:
  // A listing of single kernels is linked too, as if they were all that there is.
  static Result<Assembled> build(Source source, const SourceOptions& options);

  // Null if the text has no instruction that starts there.
  [[nodiscard]] const AssemblyLine* line_at(std::uint64_t address) const;

  CodeObject object;
  AssemblyLines lines;
  std::vector<Diagnostic> warnings;
  std::vector<std::string> dependencies;

 private:
  std::map<std::uint64_t, std::size_t> runs_;  // From a label's address to its place in `lines`.
};

}  // namespace wavekiln
