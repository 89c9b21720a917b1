// The prediction for all the launches of one kernel, as it passes from the program to the command.
#pragma once

#include <string>

#include "observe/timing/prediction.h"

namespace llvm::json {
class Object;
}

namespace wavekiln::profile {

using timing::Stall;
using timing::Unit;

// Where an instruction's accesses go.
enum class Kind : std::uint8_t { other, lds, memory, scratch };
Kind kind_of(const isa::OpcodeInfo& info);

struct Instruction {
  std::string text;  // "'saxpy'+0x1c: s_waitcnt vmcnt(0)".
  std::string file;
  unsigned line = 0;
  Kind kind = Kind::other;
  timing::InstructionUsage usage{};

  [[nodiscard]] std::string_view offset() const;
  [[nodiscard]] std::string_view assembly() const;
};

struct SourceLine {
  std::string file;
  unsigned line = 0;
  timing::Stalls stalls{};
};

struct KernelProfile : timing::Totals {
  std::string kernel;
  const timing::CardTiming* card = nullptr;
  bool is_card_assumed = false;  // The device was only a target.
  std::uint64_t launches = 0;
  std::uint64_t waves = 0;
  std::vector<Instruction> instructions;

  // Of the longest launch.
  std::uint64_t groups = 0;
  double waves_per_simd = 0;
  std::string occupancy_limit;  // One of Occupancy's, or "grid".
  timing::Timeline timeline;

  // The part of the time between the launch's first wave and its last.
  [[nodiscard]] double busy_part(Unit unit) const { return busy[unit] / (cycles - launch_cycles); }
  [[nodiscard]] timing::Stalls stalls() const;
  // The time of all its waves, whether they issue or stall.
  [[nodiscard]] double wave_cycles() const;
  [[nodiscard]] std::vector<SourceLine> source_lines() const;
  // A unit's name, "launch", or what the waves mostly wait for, such as "memory_latency".
  [[nodiscard]] std::string limit() const;

  // As docs/profiling.md describes it.
  [[nodiscard]] llvm::json::Object to_json() const;
};

Result<> save_profiles(const std::string& stem, std::span<const KernelProfile> profiles);
// All that processes have saved in the folder.
Result<std::vector<KernelProfile>> read_profiles(const std::string& folder);

}  // namespace wavekiln::profile
