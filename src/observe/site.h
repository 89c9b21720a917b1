// What is worked out once for each instruction that a wave reaches, and what is counted there.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "emu/loader/code_map.h"
#include "emu/lower/dpp.h"
#include "isa/counters.h"
#include "observe/findings.h"
#include "observe/register_set.h"

namespace wavekiln::observe {

using isa::Category;
using isa::Touch;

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

// Of a vector register, as Site::effects numbers it.
constexpr unsigned row_of(unsigned number) { return row::first_vgpr + number - reg::first_vgpr; }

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

  Site(const isa::Instruction& decoded, u32 at, const KernelTraits& kernel, const CodeMap& code);

  // Of one of the registers in `effects`.
  [[nodiscard]] std::string name_of(unsigned number) const;

  [[nodiscard]] bool is_atomic() const { return info.is_atomic(); }
  [[nodiscard]] bool is_per_lane() const { return info.is_per_lane(); }
  [[nodiscard]] bool is_flat() const { return info.space == isa::Space::flat; }
  // The workgroup's is -1. One whose number is in M0 counts as 0.
  [[nodiscard]] int barrier_number() const {
    const isa::Operand& number = instruction[Field::src0];
    if (instruction.opcode == isa::Opcode::s_barrier) return -1;
    return number.kind == isa::Operand::Kind::constant ? from_bits<i16>(number.value) : 0;
  }
  // Whether its last scalar operand has a bit for each lane.
  [[nodiscard]] bool takes_mask() const;
  [[nodiscard]] bool takes_mask_from_vcc() const {
    return instruction.opcode == isa::Opcode::v_div_fmas_f32 ||
           instruction.opcode == isa::Opcode::v_div_fmas_f64;
  }

  std::vector<Word> words;
  isa::OpcodeInfo info;
  Flow flow = Flow::computes;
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
  mutable std::atomic<std::optional<bool>> precedes_compare_and_swap{};  // Found when first needed.
  // Only when tracing or counting. They outlive the module.
  std::string text;
  SourceLocation location;
};

struct KernelSites {
  // Tensile loads zeros from this address, and switches off a lane's store with it.
  static constexpr u32 no_lds = 0xf0'0000;
  std::string name;
  std::atomic<unsigned> wave_size = 0;
  std::atomic<u64> launches = 0;
  std::atomic<u64> waves = 0;
  std::mutex mutex;
  std::map<u32, Site> by_address;
  std::atomic<bool> names_no_lds = false;  // The code moves `no_lds` into a register.
};

}  // namespace wavekiln::observe
