// The options by which `run` and `launch` check, trace and count on the emulator.
#pragma once

#include "cli/command.h"
#include "observe/options.h"

namespace wavekiln::cli {

struct ObserveFlags {
  bool check = false;
  std::vector<std::string> ignored;
  std::string baseline_file;
  std::string sarif_file;
  bool stats = false;
  bool profile = false;
  bool profile_only = false;  // Only `launch` has this option.
  bool cold = false;
  std::string timeline_file;
  bool json = false;
  std::string report_file;
  bool trace = false;
  std::string trace_file, trace_kernel, trace_group, trace_wave, trace_lane, trace_range, trace_as;
  std::string seed;
  std::string budget;
  std::string capture_folder, capture_kernel, capture_launch;  // Only `run` has these options.

  bool operator==(const ObserveFlags&) const = default;
  [[nodiscard]] bool any() const { return *this != ObserveFlags(); }

  [[nodiscard]] bool profiles() const { return profile || profile_only; }
  [[nodiscard]] bool wants_page() const { return report_file.ends_with(".html"); }

  void describe(std::vector<Option>& options);
  void describe_capture(std::vector<Option>& options);
  [[nodiscard]] std::vector<std::string> outputs() const {
    return {trace_file, report_file, sarif_file, timeline_file};
  }
  // All but the folder and the baseline.
  [[nodiscard]] Result<observe::Options> parse() const;
};

// Only the emulator can be observed.
Result<> check_is_emulator(std::string_view device);

}  // namespace wavekiln::cli
