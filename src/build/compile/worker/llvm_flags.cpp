#include "build/compile/worker/llvm_flags.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>

#include <vector>

#include "support/text.h"

namespace wavekiln {

Result<> apply_llvm_flags(std::span<const std::string> flags) {
  if (flags.empty()) return {};
  llvm::cl::ResetAllOptionOccurrences();
  std::vector<const char*> arguments{"-mllvm"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());

  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  if (llvm::cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "",
                                        &stream)) {
    return {};
  }
  // The usual advice to try "-mllvm --help" does not hold here.
  for (std::size_t at = 0; (at = complaint.find("  Try: ")) != std::string::npos;) {
    complaint.erase(at, complaint.find('\n', at) - at);
  }
  return Diagnostic{Status::invalid_argument, "bad-option",
                    cat("LLVM does not accept the flags ", quote(join(flags, " "))),
                    "see `llc --help-hidden` for the flags and their values", complaint};
}

void set_assembler_code_object_version(int version) {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup("amdhsa-code-object-version");
  static_cast<llvm::cl::opt<unsigned>*>(option)->setValue(version);
}

}  // namespace wavekiln
