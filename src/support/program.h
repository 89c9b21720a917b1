// Running other programs.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln {

using Words = std::vector<std::string>;

inline void append(Words& to, const Words& more) { to.insert(to.end(), more.begin(), more.end()); }

// The name itself if it has a slash, else the first match on the PATH.
std::optional<std::string> find_program(const std::string& name);

struct Finish {
  int status = 0;  // As a shell gives it: a signal counts from 128.
  std::string output;
  std::string errors;
};

int shell_status(int wait_status);
// Gives the status, which is 0 if the caller ignores SIGCHLD.
int wait_for(pid_t child);

// No shell is involved, so every word arrives as it is. If this process is killed meanwhile, so is
// the program, with all that it has started.
Result<Finish> run_captured(const Words& command, std::string_view input = {});
// With this process's own streams. Gives the status.
Result<int> run_attached(const Words& command);

// Replaces this process, so it returns only to say why it could not.
Diagnostic become(Words command);

}  // namespace wavekiln
