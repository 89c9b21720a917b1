#include "diagnose/code/hazard_table.h"

namespace wavekiln::code {
namespace {

using namespace kind;
using enum Link;

constexpr Kinds simple_valu = valu & ~mfma;
constexpr Kinds memory = vmem | lds;

constexpr Distance passes_plus(int states) { return {states, true}; }

constexpr std::string_view feeds_mfma = "gives a vector result to a matrix instruction";
constexpr std::string_view masks_mfma = "starts a matrix instruction after a vector write to EXEC";
constexpr std::string_view accumulates = "accumulates into a matrix result";
constexpr std::string_view multiplies = "multiplies a matrix result";
constexpr std::string_view reads_result = "reads a matrix result";
constexpr std::string_view overwrites_result = "overwrites a matrix result";
constexpr std::string_view overwrites_input = "overwrites a matrix instruction's accumulator";
constexpr std::string_view masks_permlane = "permutes lanes after a vector write to EXEC";

class Table {
 public:
  explicit Table(const TargetId& target)
      : processor_(*target.processor),
        is_cdna3_(is_cdna3_or_later(processor_)),
        is_cdna4_(processor_.family == Family::cdna4) {
    if (processor_.major < 10) {
      add_gcn();
    } else {
      add_rdna();
    }
    if (processor_.has_unified_registers()) {
      add_matrix_inputs();
      add_matrix_results();
    } else if (processor_.has_agprs()) {
      add_cdna1();
    }
    if (is_cdna3_) add_cdna3();
    if (target.xnack == Setting::on && processor_.major < 10) add_replay();
  }

  std::vector<Hazard> rows;

 private:
  void add(std::initializer_list<Hazard> more) { rows.insert(rows.end(), more); }

  void add_gcn() {
    add({
        {setreg, getreg | setreg, same_hardware_register, 2, "uses a hardware register it has set"},
        {valu_sgpr_write, vmem, reads_sgpr, 5, "addresses memory with a vector result in an SGPR"},
        {valu_sgpr_write, lane_read | lane_write, selects_lane, 4,
         "selects a lane with a vector result in an SGPR"},
        {valu_sgpr_write, div_fmas, reads_vcc, 4, "runs v_div_fmas after a vector write to VCC"},
        {valu_sgpr_write, zero_flag_read, reads_sgpr, 5,
         "reads VCCZ or EXECZ after a vector write to its mask"},
        {simple_valu, dpp, reads_vgpr, 2, "reads a vector result through DPP"},
        {valu_exec_write, dpp, any, 5, "uses DPP after a vector write to EXEC"},
        {wide_store, valu, overwrites_data, is_cdna3_ ? 2 : 1,
         "overwrites the data of a store of more than 64 bits"},
        // Seen on gfx950: llvm-project pull request 197267.
        {is_cdna3_ ? wide_offset_store : 0, valu, overwrites_data, 1,
         "overwrites the data of a store of more than 64 bits"},
        {salu_m0_write, m0_message | (processor_.major == 9 ? m0_address : 0), any, 1,
         "uses a new value of M0"},
    });
  }

  // Matrix results are only in AGPRs, which only two other instructions can name.
  void add_cdna1() {
    constexpr std::string_view reads_agpr = "reads an AGPR that it has written";
    add({
        {simple_valu & ~agpr_write, mfma | agpr_write, reads_vgpr, 2, feeds_mfma},
        {valu_exec_write, mfma | agpr_write, any, 4, masks_mfma},
        {mfma, mfma, reads_shifted_accumulator, 2, accumulates},
        {mfma, mfma, reads_factor, 4, multiplies},
        {mfma, agpr_read, reads_vgpr, passes_plus(2), reads_result},
        {mfma, agpr_write, overwrites_vgpr, passes_plus(-1), overwrites_result},
        {mfma, agpr_write, overwrites_accumulator, passes_plus(-3), overwrites_input},
        {agpr_write, mfma, reads_accumulator, 1, reads_agpr},
        {agpr_write, mfma | agpr_read, reads_factor, 3, reads_agpr},
        {agpr_read, memory, reads_vgpr, 2, "gives a copy of an AGPR to a memory instruction"},
    });
  }

  void add_matrix_inputs() {
    constexpr Kinds off_xdl = sgemm | dgemm;
    add({
        {simple_valu & ~dot, mfma, reads_vgpr, 2, feeds_mfma},
        {valu_exec_write, mfma, any, 4, masks_mfma},
        {small_dgemm, small_dgemm, reads_same_accumulator, 4, accumulates},
        {small_dgemm, off_xdl, reads_shifted_accumulator, 4, accumulates},
        {large_dgemm, off_xdl, reads_shifted_accumulator, is_cdna4_ ? 17 : 9, accumulates},
        {sgemm, off_xdl, reads_shifted_accumulator, passes_plus(0), accumulates},
        {xdl, xdl, reads_shifted_accumulator, passes_plus(is_cdna3_ + is_cdna4_), accumulates},
        {short_xdl, off_xdl, reads_shifted_accumulator, passes_plus(1), accumulates},
        {long_xdl, off_xdl, reads_shifted_accumulator, passes_plus(1 + is_cdna4_), accumulates},
        {xdl, simple_valu, overwrites_accumulator, passes_plus(-1), overwrites_input},
        {xdl, memory, overwrites_accumulator, passes_plus(-1), overwrites_input, Severity::warning},
        {dgemm, fma_f64, any, 2, "runs an f64 FMA after an f64 matrix instruction",
         Severity::warning},
    });
    if (is_cdna3_) {
      add({{short_xdl, mfma, reads_same_accumulator, 2, accumulates},
           {short_sgemm, off_xdl, reads_same_accumulator, 2, accumulates}});
    }
  }

  void add_matrix_results() {
    struct Latency {
      Kinds first;
      Distance to_alu, to_memory, to_overwrite;
    };
    const Distance long_xdl_latency = passes_plus(3 + is_cdna4_);
    for (const auto& [first, to_alu, to_memory, to_overwrite] : {
             Latency{short_xdl, 5, 5, 5},
             Latency{long_xdl, long_xdl_latency, long_xdl_latency, long_xdl_latency},
             Latency{sgemm, passes_plus(2), passes_plus(2), passes_plus(2)},
             Latency{small_dgemm, 6, 9, 6},
             Latency{large_dgemm, is_cdna4_ ? 19 : 11, 18, 11},
         }) {
      add({
          {first, mfma, reads_factor, to_alu, multiplies},
          {first, simple_valu, reads_vgpr, to_alu, reads_result},
          {first, memory, reads_vgpr, to_memory, reads_result},
          {first, simple_valu, overwrites_vgpr, to_overwrite, overwrites_result},
          {first, memory, overwrites_vgpr, to_overwrite, overwrites_result, Severity::warning},
      });
    }
    constexpr std::string_view uses_dot = "uses the result of a dot product";
    add({{dot, dot, reads_factor, 3, uses_dot},
         {dot, simple_valu | memory, uses_in_other_opcode, 3, uses_dot}});
  }

  void add_cdna3() {
    constexpr std::string_view uses_part = "uses a VGPR of which it has written a part";
    add({
        {transcendental, valu & ~transcendental, reads_vgpr, 1, "reads a transcendental result"},
        {partial_write, valu, reads_vgpr, 1, uses_part},
        {partial_write, valu, overwrites_vgpr, 1, uses_part, Severity::warning},
        {valu_sgpr_write, valu, reads_constant, 2, "computes with a vector result in an SGPR"},
        {valu_sgpr_write, cndmask, reads_mask, 2, "selects by a vector result", Severity::warning},
        {simple_valu, lane_read, reads_vgpr, 1, "reads a lane of a vector result"},
        {valu_exec_write, lane_read | lane_write, any, 4,
         "accesses a lane after a vector write to EXEC"},
        {simple_valu, permlane, reads_vgpr, 2, "permutes the lanes of a vector result"},
        {valu_exec_write, permlane, any, 4, masks_permlane},
    });
  }

  // After a page fault, a whole run of memory instructions is issued again.
  void add_replay() {
    for (const Kinds unit : {smem, vmem}) {
      add({{unit, unit, spoils_replay, 1, "overwrites an address that XNACK needs for a replay",
            Severity::warning, Clock::clause}});
    }
  }

  // RDNA checks dependencies in hardware, with a few gaps.
  void add_rdna() {
    const bool is_rdna2 = processor_.major == 10 && processor_.minor >= 3;
    add({{wmma, wmma, reads_factor, 1, multiplies, Severity::error, Clock::valu_instructions}});
    if (!is_rdna2) {
      add({{valu_exec_write, permlane, any, 1, masks_permlane, Severity::error,
            Clock::working_valu_instructions}});
    }
    if (processor_.major == 10) {
      add({{float_atomic, denorm_mode, any, 3, "changes the denormal mode after a float atomic",
            Severity::warning, Clock::atomic_latency}});
    }
    if (processor_.major == 11 && processor_.minor == 0) {
      add({{transcendental, valu, reads_vgpr, 6, "reads a transcendental result", Severity::warning,
            Clock::transcendental_latency}});
    }
  }

  const Processor& processor_;
  bool is_cdna3_;  // Or later.
  bool is_cdna4_;
};

}  // namespace

std::vector<Hazard> hazards_of(const TargetId& target) { return Table(target).rows; }

}  // namespace wavekiln::code
