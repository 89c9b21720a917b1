// What a command asks the emulator to look for. It travels in the environment, since the emulator
// runs in the user's program and in any that this starts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/known_findings.h"

namespace wavekiln::observe {

inline constexpr const char* debugger_variable = "WAVEKILN_DEBUGGER";

struct Options {
  std::string folder;  // Each process leaves its results here. If empty, nothing is observed.
  bool checks = false;
  std::string ignored;  // What each --ignore says, a line each.
  std::string baseline_file;
  bool counts = false;
  bool profiles = false;
  bool runs_only_sample = false;  // Of each grid, so there are no results.
  bool has_cold_caches = false;
  bool records = false;
  bool traces = false;
  std::string trace_file;  // If empty, stderr.
  std::string trace_kernel;
  std::string trace_group;  // As emu::to_string spells it.
  std::optional<std::uint64_t> trace_wave;
  std::optional<std::uint64_t> trace_lane;
  std::string trace_range;  // A CodeRange.
  std::string trace_as;     // A NumberType.
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> budget;
  std::string flow_request{};  // A FlowRequest.

  std::string capture_folder{};  // If empty, nothing is captured.
  std::string capture_kernel{};
  std::optional<std::uint64_t> capture_launch{};  // Of each kernel, from 1.
  // The folder with the socket of `wavekiln debug`. It is only read from the environment, so that
  // every run inside that command keeps it.
  std::string debugger{};

  // Whether two runs have to do everything in the same order.
  [[nodiscard]] bool is_repeatable() const {
    return records || traces || seed || !debugger.empty();
  }

  [[nodiscard]] bool captures() const { return !capture_folder.empty(); }

  [[nodiscard]] Result<KnownFindings> known_findings() const;
  void trace_like(const Options& other);
  void put_in_environment() const;
  static Options from_environment();
};

}  // namespace wavekiln::observe
