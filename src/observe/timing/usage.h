// Where a compute unit's time goes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace wavekiln::timing {

// Why a wave could not issue.
enum class Stall : std::uint8_t {
  load,
  store,
  lds,
  scalar_load,
  barrier,
  dependency,
  vector_unit,
  matrix_unit,
  scalar_unit,
  lds_unit,
  address_unit,
  branch,
  idle,
};
inline constexpr std::array<std::string_view, 13> stall_names{
    "load",         "store",       "lds",         "scalar_load", "barrier",
    "dependency",   "vector_unit", "matrix_unit", "scalar_unit", "lds_unit",
    "address_unit", "branch",      "idle"};

// What can be busy. `l2` and `memory` are the compute unit's shares of their bandwidth.
enum class Unit : std::uint8_t {
  vector,
  matrix,
  transcendental,
  scalar,
  lds,
  address,
  l2,
  memory,
  dispatch,
};
inline constexpr std::array<std::string_view, 9> unit_names{
    "vector", "matrix", "transcendental", "scalar", "lds", "address", "l2", "memory", "dispatch"};

template <class Key, const auto& Names>
struct CyclesBy {
  static constexpr const auto& names = Names;
  std::array<double, Names.size()> values{};

  double& operator[](Key key) { return values[static_cast<std::size_t>(key)]; }
  double operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }

  void add(const CyclesBy& other, double times = 1) {
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] += times * other.values[index];
  }
  [[nodiscard]] double total() const {
    double sum = 0;
    for (const double value : values) sum += value;
    return sum;
  }
  [[nodiscard]] Key largest() const {
    std::size_t best = 0;
    for (std::size_t index = 1; index < values.size(); ++index)
      best = values[index] > values[best] ? index : best;
    return static_cast<Key>(best);
  }
};
using Stalls = CyclesBy<Stall, stall_names>;
using Busy = CyclesBy<Unit, unit_names>;

inline constexpr std::uint32_t no_instruction = UINT32_MAX;

// Summed over waves.
struct InstructionUsage {
  double executions = 0;
  Stalls stalls;
  double access_cycles = 0;   // In LDS or the address unit.
  double excess_cycles = 0;   // The part of those that conflicts or scattered addresses add.
  double sending_cycles = 0;  // The part of the stalls in which its own operands leave the SIMD.
  // The instruction whose result it waited for longest at one time.
  std::uint32_t waited_for = no_instruction;
  double longest_wait = 0;

  void add(const InstructionUsage& other, double times) {
    executions += times * other.executions;
    stalls.add(other.stalls, times);
    access_cycles += times * other.access_cycles;
    excess_cycles += times * other.excess_cycles;
    sending_cycles += times * other.sending_cycles;
    if (other.longest_wait <= longest_wait) return;
    waited_for = other.waited_for;
    longest_wait = other.longest_wait;
  }
};

// The waves of one compute unit, from the start of a launch until there is too much to show.
struct Timeline {
  struct Pause {
    double start;
    double end;
    Stall cause;
    std::uint32_t instruction;
  };
  struct Wave {
    unsigned simd;
    unsigned group;  // In the order in which the compute unit got them.
    double start;
    double end;
    std::vector<Pause> pauses{};
  };

  std::vector<Wave> waves;
  double end = 0;
};

}  // namespace wavekiln::timing
