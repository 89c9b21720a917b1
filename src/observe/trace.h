// A line for each instruction that the chosen waves run, with the registers that it wrote.
#pragma once

#include <cstdio>

#include "emu/dispatch/launch.h"
#include "observe/code_range.h"
#include "observe/footprint.h"
#include "observe/number_type.h"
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
  // Before the data moves: what the line of a store or an atomic has to say of it.
  [[nodiscard]] std::string describe_store(const Wave& wave, const Site& site,
                                           const Footprint& footprint, Row moved) const;
  // Of the instruction that the wave has begun. Without `has_run`, no results are shown.
  void write(const Wave& wave, const Site& site, bool has_run);
  // Says whether everything so far has reached the file.
  Result<> flush();

 private:
  [[nodiscard]] LaneMask shown(LaneMask lanes) const;
  [[nodiscard]] std::string spell(u64 bits, unsigned size) const;
  [[nodiscard]] std::string results_of(const Wave& wave, const Site& site, LaneMask lanes) const;
  void put(std::string_view text);

  const Options& options_;
  const NumberType* type_ = find_number_type(options_.trace_as);  // Null for hexadecimal.
  CodeRange range_ = CodeRange::parse(options_.trace_range).value_or(CodeRange());
  std::FILE* file_ = nullptr;
};

}  // namespace wavekiln::observe
