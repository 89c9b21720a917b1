// What is worked out once for each instruction that a wave reaches, and what is counted there.
#pragma once

#include <map>
#include <memory>

#include "checkers/findings.h"
#include "checkers/register_set.h"
#include "emu/exec/dpp.h"
#include "emu/loader/code_map.h"
#include "isa/counters.h"

namespace wavekiln::checkers {

enum class Category : u8 { vector, matrix, scalar, memory, scalar_memory, lds, branch, other };

// How undefined inputs reach the results. See propagation.cpp.
enum class Flow : u8 {
  computes,
  moves,
  packs,
  selects,
  swaps,
  cancels,  // As in x ^ x.
  logic,
  reads_lane,
  reads_first_lane,
  writes_lane,
  pulls,
  swizzles,
  shuffles,
  multiplies_matrices,
  indexes,
  addresses,
  branches,
};

enum class Touch : u8 { none, load, store, exchange, update, compare_and_swap };

// A scalar AND, OR or XOR.
struct Logic {
  enum class Kind : u8 { conjunction, disjunction, difference };

  Kind kind = Kind::conjunction;
  bool inverts_first = false;
  bool inverts_second = false;
  bool inverts_result = false;
};

struct Counts {
  std::atomic<u64> executions = 0;
  std::atomic<u64> active_lanes = 0;
  std::atomic<u64> lds_cycles = 0;
  std::atomic<u64> least_lds_cycles = 0;
  std::atomic<u64> lines = 0;
  std::atomic<u64> least_lines = 0;
};

struct Site {
  // A word of a RegisterSet in which the instruction has registers. EXEC is left out.
  struct Word {
    u64 reads;
    u64 writes;
    unsigned index;
  };

  explicit Site(const Emitter& emitter);

  // Of one of the registers in `effects`.
  [[nodiscard]] std::string name_of(unsigned number) const;

  [[nodiscard]] bool is_atomic() const { return touch >= Touch::exchange; }
  [[nodiscard]] bool is_per_lane() const {
    return category == Category::vector || category == Category::matrix ||
           category == Category::memory || category == Category::lds;
  }
  [[nodiscard]] bool mentions(std::string_view part) const {
    return instruction.mnemonic.find(part) != std::string_view::npos;
  }

  std::vector<Word> words;
  Category category = Category::other;
  Flow flow = Flow::computes;
  Touch touch = Touch::none;
  Logic logic;
  bool is_flat = false;
  bool takes_mask = false;  // Its last scalar operand has a bit for each lane.
  bool is_packed_pair = false;
  u32 address;
  std::optional<isa::Operation> operation;
  std::optional<isa::Operation> flat_lds_operation;
  std::optional<isa::Wait> wait;
  std::optional<Registers> data;  // What a memory instruction loads or stores.
  std::unique_ptr<DppPattern> dpp;
  // Vector registers are numbered by their rows, since one may have both a VGPR's and an AGPR's
  // name.
  isa::Effects effects;
  unsigned first_agpr = reg::count;  // In that numbering, if the instruction names any.
  isa::Instruction instruction;

  mutable std::array<std::atomic<RepeatCount*>, rule_names.size()> repeats{};
  mutable Counts counts;
  // Only when tracing or counting. They outlive the module.
  std::string text;
  SourceLocation location;
};

struct KernelSites {
  std::string name;
  std::atomic<unsigned> wave_size = 0;
  std::atomic<u64> launches = 0;
  std::atomic<u64> waves = 0;
  std::mutex mutex;
  std::map<u32, Site> by_address;
};

}  // namespace wavekiln::checkers
