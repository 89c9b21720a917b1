#include "diagnose/code/hazard_table.h"

namespace wavekiln::code {
namespace {

using namespace kind;
using enum Link;

constexpr Kinds simple_valu = valu & ~mfma;
constexpr Severity warning = Severity::warning;
constexpr Severity note = Severity::note;

constexpr Distance passes_plus(int states) { return {states, true}; }

// For a hazard that lasts until one of `ended_by` comes, however long that takes.
constexpr Hazard until(Hazard hazard, Kinds ended_by, const Remedy& remedy) {
  hazard.clock = Clock::none;
  hazard.ended_by = ended_by;
  hazard.remedy = remedy;
  return hazard;
}

constexpr Hazard across(Hazard hazard, Kinds between) {
  hazard.across = between;
  return hazard;
}

constexpr Hazard with_leeway(Hazard hazard, int leeway) {
  hazard.leeway = leeway;
  return hazard;
}

constexpr std::string_view uses_m0 = "uses a new value of M0";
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
    constexpr std::string_view fresh_source = "has a fresh source in a DPP instruction";
    const bool is_gfx9 = processor_.major == 9;
    add({
        {setreg, getreg | setreg, same_hardware_register, 2, "uses a hardware register it has set"},
        {valu_sgpr_write, vmem, reads_sgpr, 5, "addresses memory with a vector result in an SGPR"},
        {valu_sgpr_write, lane_read | lane_write, selects_lane, 4,
         "selects a lane with a vector result in an SGPR"},
        {valu_sgpr_write, div_fmas, reads_vcc, 4, "runs v_div_fmas after a vector write to VCC"},
        {valu_sgpr_write, zero_flag_read, reads_sgpr, 5,
         "reads VCCZ or EXECZ after a vector write to its mask"},
        {valu_exec_write, vmem, any, 5, "accesses memory after a vector write to EXEC", note},
        with_leeway({valu, dpp, permutes_vgpr, 2, "reads a vector result through DPP"}, is_cdna3_),
        {valu, dpp, reads_unpermuted, 2, fresh_source, note},
        {memory, dpp, reads_vgpr, 2, fresh_source, note},
        {valu | memory, dpp, overwrites_vgpr, 2, "has a fresh destination in a DPP instruction",
         note},
        {valu_exec_write, dpp, any, 5, "uses DPP after a vector write to EXEC"},
        {wide_store, valu, overwrites_data, is_cdna3_ ? 2 : 1,
         "overwrites the data of a store of more than 64 bits"},
        // Measured on gfx950, and known to LLVM from release 23 on.
        {is_cdna3_ ? wide_offset_store : 0, valu, overwrites_data, 1,
         "overwrites the data of a store of more than 64 bits"},
        {salu_m0_write, m0_message | (is_gfx9 ? m0_address : 0), any, 1, uses_m0},
        {salu_m0_write, is_gfx9 ? load_to_lds : 0, any, 1, "loads into LDS by a new value of M0",
         note},
        {set_vskip, getreg, reads_mode, 2, "reads the mode after s_setvskip"},
        {setreg, valu | memory, sets_vskip, 2, "runs a vector instruction after it has set VSKIP"},
        {setreg, trap_return, sets_trap_status, 1, "returns from a trap after it has set TRAPSTS"},
    });
  }

  // Matrix results are only in AGPRs, which only two other instructions can name.
  void add_cdna1() {
    constexpr std::string_view reads_agpr = "reads an AGPR that it has written";
    add({
        {simple_valu & ~agpr_write, mfma | agpr_write, reads_vgpr, 2, feeds_mfma},
        with_leeway({valu_exec_write, mfma | agpr_write, any, 4, masks_mfma}, 1),
        {mfma, mfma, reads_shifted_accumulator, 2, accumulates},
        {mfma, mfma, reads_factor, 4, multiplies},
        {mfma, agpr_read, reads_vgpr, passes_plus(2), reads_result},
        {mfma, agpr_write, overwrites_vgpr, passes_plus(-1), overwrites_result},
        {mfma, agpr_write, overwrites_accumulator, passes_plus(-3), overwrites_input},
        {agpr_write, mfma, reads_accumulator, 1, reads_agpr},
        {agpr_write, mfma | agpr_read, reads_factor, 3, reads_agpr},
        with_leeway(
            {agpr_read, memory, reads_vgpr, 2, "gives a copy of an AGPR to a memory instruction"},
            1),
        across({simple_valu & ~(agpr_read | agpr_write), memory, reads_vgpr, 2,
                "gives a vector result to a memory instruction past a move of an AGPR", warning},
               agpr_read | agpr_write),
    });
  }

  void add_matrix_inputs() {
    constexpr Kinds off_xdl = sgemm | dgemm;
    add({
        with_leeway({simple_valu & ~dot, mfma, reads_vgpr, 2, feeds_mfma}, is_cdna4_),
        with_leeway({valu_exec_write, mfma, any, 4, masks_mfma}, 1),
        {small_dgemm, small_dgemm, reads_same_accumulator, 4, accumulates},
        {small_dgemm, off_xdl, reads_shifted_accumulator, 4, accumulates},
        {large_dgemm, off_xdl, reads_shifted_accumulator, is_cdna4_ ? 17 : 9, accumulates},
        {sgemm, off_xdl, reads_shifted_accumulator, passes_plus(0), accumulates},
        {xdl, xdl, reads_shifted_accumulator, passes_plus(is_cdna3_ + is_cdna4_), accumulates},
        {short_xdl, off_xdl, reads_shifted_accumulator, passes_plus(1), accumulates},
        {long_xdl, off_xdl, reads_shifted_accumulator, passes_plus(1 + is_cdna4_), accumulates},
        {xdl, simple_valu, overwrites_accumulator, passes_plus(-1), overwrites_input},
        {xdl, memory, overwrites_accumulator, passes_plus(-1), overwrites_input, warning},
        {dgemm, fma_f64, any, 2, "runs an f64 FMA after an f64 matrix instruction", warning},
    });
    if (is_cdna3_) {
      add({{short_xdl, mfma, reads_same_accumulator, 2, accumulates},
           {short_sgemm, off_xdl, reads_same_accumulator, 2, accumulates}});
    } else {
      add({across(
          {valu, memory, reads_vgpr, 2,
           "gives a vector result to a memory instruction past an f64 matrix instruction", warning},
          dgemm)});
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
          with_leeway({first, simple_valu, reads_vgpr, to_alu, reads_result},
                      first == long_xdl && is_cdna3_),
          {first, memory, reads_vgpr, to_memory, reads_result},
          {first, simple_valu, only_overwrites_vgpr, to_overwrite, overwrites_result},
          {first, memory, overwrites_vgpr, to_overwrite, overwrites_result, warning},
      });
    }
    constexpr std::string_view uses_dot = "uses the result of a dot product";
    add({{dot, dot, reads_factor, 3, uses_dot},
         {dot, simple_valu | memory, uses_in_other_opcode, 3, uses_dot}});
  }

  void add_cdna3() {
    constexpr std::string_view computes_with_sgpr = "computes with a vector result in an SGPR";
    constexpr std::string_view uses_packed = "uses the result of a packed instruction";
    constexpr std::string_view uses_part = "uses a VGPR of which it has written a part";
    add({
        {transcendental, valu & ~transcendental, reads_vgpr, 1, "reads a transcendental result"},
        {partial_write, simple_valu, reads_vgpr, 1, uses_part},
        {partial_write, valu, overwrites_vgpr, 1, uses_part, warning},
        {seeming_partial_write, valu, reads_vgpr, 1, uses_packed, note},
        {seeming_partial_write, valu, overwrites_vgpr, 1, uses_packed, note},
        {valu_mask_write, valu, reads_constant, 2, computes_with_sgpr},
        with_leeway({lane_read, valu, reads_constant, 2, computes_with_sgpr}, 2),
        {valu_sgpr_write, cndmask, reads_mask, 2, "selects by a vector result", note},
        {valu_sgpr_write, carry_in, reads_mask, 2, "takes a carry from a vector result", note},
        {simple_valu, lane_read, reads_vgpr, 1, "reads a lane of a vector result"},
        {valu_exec_write, lane_read | lane_write, any, 4,
         "accesses a lane after a vector write to EXEC"},
        with_leeway({simple_valu, permlane, reads_vgpr, 2, "permutes the lanes of a vector result"},
                    1),
        {valu_exec_write, permlane, any, 4, masks_permlane},
    });
  }

  // After a page fault, a whole run of memory instructions is issued again.
  void add_replay() {
    for (const Kinds unit : {smem, vmem}) {
      add({{unit, unit, spoils_replay, 1, "overwrites an address that XNACK needs for a replay",
            warning, 0, Clock::clause}});
    }
  }

  // RDNA checks dependencies in hardware, with a few gaps.
  void add_rdna() {
    const bool is_rdna1 = processor_.family == Family::rdna1;
    if (processor_.family == Family::cdna5) {
      add_cdna5();
    } else {
      add({until({wmma, wmma, reads_factor, 1, multiplies}, valu, {.instruction = "v_nop"}),
           {any_but_nop, free_vgprs, any, 1, "frees its VGPRs", warning}});
    }
    if (is_rdna1 || processor_.major > 10) {
      // The hardware drops a v_nop before it could help.
      add({until({valu_exec_write, permlane, any, 1, masks_permlane}, valu & ~vector_nop,
                 {.instruction = "v_mov_b32 v0, v0"})});
    }
    if (is_rdna1) add_rdna1();
    if (processor_.major == 10) {
      add({{float_atomic, denorm_mode, any, 3, "changes the denormal mode after a float atomic",
            warning, 0, Clock::atomic_latency}});
    }
    if (processor_.major == 11 && processor_.minor == 0) {
      add({{transcendental,
            valu,
            reads_vgpr,
            6,
            "reads a transcendental result",
            warning,
            0,
            Clock::transcendental_latency,
            memory | valu_drain,
            0,
            {.alu = {.vector_results = 0}}}});
    }
  }

  // Other vector instructions run beside a matrix or a transcendental one.
  void add_cdna5() {
    constexpr Kinds ordinary = valu & ~(wmma | transcendental);
    constexpr Kinds not_transcendental = valu & ~transcendental;
    for (Hazard hazard : std::initializer_list<Hazard>{
             {wmma, wmma, reads_factor, passes_plus(1), multiplies},
             {wmma, ordinary, reads_vgpr, passes_plus(0), reads_result},
             {wmma, ordinary, only_overwrites_vgpr, passes_plus(0), overwrites_result},
             {wmma, ordinary, overwrites_factor, passes_plus(0),
              "overwrites a matrix instruction's factor"},
             {transcendental, not_transcendental, reads_vgpr, 1, "reads a transcendental result"},
             {transcendental, not_transcendental, overwrites_factor, 1,
              "overwrites the source of a transcendental instruction"},
         }) {
      hazard.severity = warning;
      hazard.clock = Clock::vector_instructions;
      rows.push_back(hazard);
    }
  }

  void add_rdna1() {
    Remedy for_stores;
    for_stores.counters[isa::Counter::store] = 0;
    for (const auto& [first, second] : {std::pair{lds, vmem}, {vmem, lds}}) {
      add({until(
          across({first, second, any, 1, "goes between LDS and memory across a branch", note},
                 branch),
          memory | store_drain, for_stores)});
    }
    add({
        until({memory, salu | smem, overwrites_sgpr_source, 1,
               "overwrites an SGPR that a memory instruction has yet to read", warning},
              valu | source_drain, {.alu = {.memory_sources = 0}}),
        until({smem, valu, overwrites_sgpr_source, 1,
               "overwrites an SGPR that a scalar load has yet to read", warning},
              salu | scalar_load_drain, {.instruction = "s_mov_b32 null, 0"}),
        until({salu, valu_exec_write, overwrites_exec_source, 1,
               "writes EXEC while a scalar instruction has yet to read it", warning},
              valu_sgpr_write | scalar_drain, {.alu = {.scalar_sgprs = 0}}),
        {long_image, odd_buffer, any, 1, "accesses a buffer after a long image instruction",
         warning},
    });
  }

  const Processor& processor_;
  bool is_cdna3_;  // Or later.
  bool is_cdna4_;
};

}  // namespace

std::vector<Hazard> hazards_of(const TargetId& target) { return Table(target).rows; }

}  // namespace wavekiln::code
