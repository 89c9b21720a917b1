#include "cli/source_flags.h"

#include "support/text.h"

namespace wavekiln::cli {

void SourceFlags::describe(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"-I", "DIR", &include_folders_, "Search here for #include and .include"},
       {"-D", "NAME[=VALUE]", &macros_, "Define a macro; in a .s file, a symbol"},
       {"-W", "a,FLAG,...", &for_tools_, "Pass flags to the assembler: -Wa,-defsym,N=4"}});
}

Result<Words> SourceFlags::for_clang() const {
  Words flags;
  for (const std::string& folder : include_folders_) append(flags, {"-I", folder});
  for (const std::string& macro : macros_) append(flags, {"-D", macro});
  for (const std::string& rest : for_tools_) {
    if (!rest.starts_with("a,")) {
      return usage_error(cat("there is no option ", quote("-W" + rest)),
                         "only -Wa is taken here; `build` gives others to clang with --hip-flag");
    }
    flags.push_back("-W" + rest);
  }
  return flags;
}

}  // namespace wavekiln::cli
