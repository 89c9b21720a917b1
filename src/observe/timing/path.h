// All that the model is told of a run: the instructions that some waves went through, and the
// memory that those touched. It never sees a value.
#pragma once

#include <span>

#include "observe/timing/costs.h"

namespace wavekiln::timing {

// The address unit handles this many neighbouring bytes in a cycle.
inline constexpr unsigned segment_bytes = 64;

// In a path, the kernel's arguments are the only memory below this address.
inline constexpr std::uint64_t arguments_end = 1 << 20;

// One execution of an instruction for which Cost::has_access() holds.
struct Access {
  std::uint16_t lines = 0;  // How many of Path::lines are its own.
  std::uint16_t bytes = 0;  // For all its lanes.
  // Of LDS or of the address unit. The least is with no bank conflicts, or perfect coalescing.
  std::uint16_t cycles = 0;
  std::uint16_t least_cycles = 0;
  bool is_in_lds = false;
};

struct Path {
  std::vector<std::uint32_t> steps;  // Each is an index into the kernel's costs.
  std::vector<Access> accesses;
  std::vector<std::uint64_t> lines;  // The address of each.
};

using GroupPaths = std::vector<Path>;

struct Buffer {
  std::uint64_t base;
  std::uint64_t size;
  // Of the lines that a compute unit reads here, the part that no other on its die reads too.
  double share = 1;
};

// The workgroups that one compute unit runs, or some of them.
struct Sample {
  std::vector<GroupPaths> groups;
  std::vector<Buffer> buffers;  // In the order of their addresses.
  double unrecorded = 1;        // How many times as long the waves were as their paths.

  // Null if the line is in none.
  [[nodiscard]] const Buffer* buffer_of(std::uint64_t line) const;
  // Sets each buffer's share, from the first lines that each compute unit of a die touched.
  void learn_sharing(std::span<const std::vector<std::uint64_t>> lines_by_unit);
};

}  // namespace wavekiln::timing
