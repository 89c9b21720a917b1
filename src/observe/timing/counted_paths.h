// Paths for a trace that has only code and counts. Together they run each instruction about as
// often as the trace did. Accesses are coalesced and free of conflicts. A vector access is new to
// the caches, and each scalar load always goes to the same line.
#pragma once

#include "observe/timing/path.h"

namespace wavekiln::timing {

struct CountedInstruction {
  double count;  // For each wave, on average.
  isa::Flow flow = isa::Flow::next;
  std::optional<std::size_t> target;  // Of a branch, if the code says where it goes.
};

class CountedPaths {
 public:
  // Waves start at the first instruction.
  CountedPaths(std::span<const Cost> costs, std::span<const CountedInstruction> code,
               const CardTiming& card, unsigned wave_size);

  // For the next wave.
  Path take();

 private:
  struct Traffic {
    double jumps = 0;        // How often a wave goes to its target.
    double unexplained = 0;  // How often it is reached by a jump to an address in registers.
    double entered = 0;      // How often the paths so far have reached it in that way.
    double credit = 0;       // A branch goes its rarer way each time this reaches 1.
  };

  [[nodiscard]] double count_at(std::size_t index) const;
  [[nodiscard]] double jumps_to(std::size_t index) const;
  void find_jumps();
  void find_entries();
  bool is_taken(std::size_t index);
  std::size_t entry_after(std::size_t index);
  std::size_t follow(std::size_t index, std::vector<std::size_t>& returns);
  void add_access(Path& path, const Cost& cost) const;

  std::span<const Cost> costs_;
  std::span<const CountedInstruction> code_;
  unsigned line_bytes_;
  unsigned wave_size_;
  std::vector<Traffic> traffic_;
  double most_steps_ = 0;
  std::uint64_t waves_ = 0;
};

}  // namespace wavekiln::timing
