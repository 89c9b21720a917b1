#include "cli/command.h"

namespace wavekiln::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {build_command, cc_command, inspect_command, extract_command, disasm_command, patch_command,
        diff_command, check_command, run_command, launch_command, compare_command, debug_command,
        devices_command, cache_command, generate_command})
    commands.push_back(make());
  return commands;
}

}  // namespace wavekiln::cli
