// A line for each instruction that the chosen waves run, with the registers that it wrote.
#pragma once

#include <cstdio>

#include "emu/dispatch/launch.h"
#include "observe/options.h"
#include "observe/site.h"

namespace wavekiln::observe {

// The first line of a trace file.
inline constexpr std::string_view trace_header = "# wavekiln trace 1\n";

class Trace {
 public:
  explicit Trace(const Options& options);

  [[nodiscard]] bool wants(std::string_view kernel) const;
  [[nodiscard]] bool wants(const Launch& launch, const GroupId& group, unsigned wave) const;

  void begin_launch(const Launch& launch, u64 number);
  // `lanes` is EXEC as the instruction found it. Without `has_run`, no results are shown.
  void write(const Wave& wave, const GroupId& group, const Site& site, LaneMask lanes,
             bool has_run);
  // Says whether everything so far has reached the file.
  Result<> flush();

 private:
  void put(std::string_view text);

  const Options& options_;
  std::FILE* file_ = nullptr;
};

}  // namespace wavekiln::observe
