#include "observe/timing/costs.h"

#include <algorithm>

namespace wavekiln::timing {
namespace {

using isa::Category;
using isa::Element;
using isa::Field;
using isa::Flag;
using isa::Opcode;

// A matrix instruction with factors of 16 bits or fewer leaves the vector pipe after this.
constexpr unsigned matrix_issue_cycles = 8;
constexpr unsigned cycles_per_sleep = 64;
constexpr unsigned scalar_float_cycles = 3;

unsigned operations_per_lane(Opcode opcode) {
  using enum Opcode;
  // clang-format off
  switch (opcode) {
    case v_add_f16: case v_sub_f16: case v_subrev_f16: case v_mul_f16:
    case v_add_f32: case v_sub_f32: case v_subrev_f32: case v_mul_f32:
    case v_add_f64: case v_mul_f64:
      return 1;
    case v_fma_f16: case v_fmac_f16: case v_fmaak_f16: case v_fmamk_f16: case v_mad_f16: case v_mac_f16:
    case v_fma_f32: case v_fmac_f32: case v_fmaak_f32: case v_fmamk_f32: case v_mad_f32: case v_mac_f32:
    case v_madak_f32: case v_madmk_f32: case v_fma_f64: case v_fmac_f64:
    case v_fma_mix_f32: case v_fma_mixlo_f16: case v_fma_mixhi_f16:
    case v_pk_add_f16: case v_pk_mul_f16: case v_pk_add_f32: case v_pk_mul_f32:
      return 2;
    case v_pk_fma_f16: case v_pk_fmac_f16: case v_pk_fma_f32:
    case v_dot2_f32_f16: case v_dot2_f32_bf16: case v_dot2c_f32_f16: case v_dot2c_f32_bf16:
      return 4;
    default: return 0;
  }
  // clang-format on
}

// CDNA 4 runs these at twice the rate, unless they name a scalar register or another lane.
bool is_simple(const isa::Instruction& instruction) {
  const auto is_scalar = [](const isa::Operand& it) {
    return it.kind == isa::Operand::Kind::scalar;
  };
  if (instruction.has(Field::dpp_ctrl) || std::ranges::any_of(instruction.operands, is_scalar))
    return false;
  using enum Opcode;
  constexpr std::array simple{v_add_f32,  v_sub_f32, v_mul_f32, v_fma_f32,
                              v_fmac_f32, v_mov_b32, v_add_u32, v_sub_u32,
                              v_and_b32,  v_or_b32,  v_xor_b32, v_lshrrev_b32};
  return std::ranges::count(simple, instruction.opcode) != 0;
}

unsigned matrix_rate(const isa::Instruction& instruction, const MatrixRates& rates) {
  switch (instruction.info().matrix.a) {
    case Element::f64: return rates.f64;
    case Element::f32: return rates.f32;
    case Element::xf32: return rates.xf32;
    case Element::f16:
    case Element::bf16: return rates.bits16;
    case Element::iu4: return rates.bits4;
    // These two fields give the factors' formats, of which 0 and 1 have eight bits.
    case Element::f8f6f4:
      return std::min(instruction.bits(Field::cbsz), instruction.bits(Field::blgp)) >= 2
                 ? rates.bits4
                 : rates.bits8;
    default: return rates.bits8;
  }
}

void price_matrix(Cost& cost, const isa::Instruction& instruction, const CardTiming& card) {
  const isa::MatrixShape& shape = instruction.info().matrix;
  const unsigned products = unsigned{shape.size} * shape.size * shape.depth * shape.blocks;
  const unsigned rate = std::max(matrix_rate(instruction, card.matrix), 1U);
  const bool is_mfma = !card.processor().is_rdna();
  cost.pipe = Pipe::matrix;
  cost.operations = 2 * products;
  cost.cycles_at_peak = static_cast<double>(products) / rate / (shape.is_sparse ? 2 : 1);
  // An MFMA that an older generation had is no faster than it was there.
  cost.pipe_cycles = std::max({static_cast<unsigned>(cost.cycles_at_peak),
                               is_mfma ? unsigned{shape.size} : 0U, matrix_issue_cycles});
  const bool has_own_multipliers = is_mfma && shape.a != Element::f32 && shape.a != Element::f64;
  cost.vector_cycles = has_own_multipliers ? matrix_issue_cycles : cost.pipe_cycles;
  cost.result_cycles = cost.pipe_cycles;
}

void price_vector(Cost& cost, const isa::Instruction& instruction, const CardTiming& card,
                  unsigned wave_size) {
  const PipeTiming& pipes = card.pipes;
  const bool is_rdna = card.processor().is_rdna();
  const bool is_double = instruction.has(Flag::is_double_precision);
  unsigned cycles = is_simple(instruction) ? pipes.simple : pipes.vector;
  if (instruction.has(Flag::is_wide_multiply)) cycles = pipes.wide_multiply;
  if (is_double) cycles = pipes.double_precision;
  cost.pipe = Pipe::vector;
  if (instruction.info().group == isa::Group::transcendental) {
    cycles = is_double ? std::max(pipes.double_precision, 2 * pipes.transcendental)
                       : pipes.transcendental;
    if (is_rdna && !is_double) cost.pipe = Pipe::transcendental;
  }
  // RDNA takes a wave of 64 in two passes.
  const unsigned passes = is_rdna ? wave_size / 32 : 1;
  cost.pipe_cycles = cycles * passes;
  cost.result_cycles = is_rdna ? cost.pipe_cycles + pipes.result - 1 : cost.pipe_cycles;

  const unsigned per_lane =
      operations_per_lane(instruction.opcode) + operations_per_lane(instruction.y_opcode);
  cost.operations = per_lane * wave_size;
  // The advertised rate is two multiply-adds at a time, but for doubles.
  cost.cycles_at_peak =
      per_lane * passes * (is_double ? pipes.double_precision / 2.0 : pipes.vector / 4.0);
}

bool is_scalar_float(Opcode opcode) {
  using enum Opcode;
  constexpr std::array floats{s_add_f32,   s_sub_f32, s_mul_f32, s_fmac_f32, s_fmaak_f32,
                              s_fmamk_f32, s_add_f16, s_sub_f16, s_mul_f16,  s_fmac_f16};
  return std::ranges::count(floats, opcode) != 0;
}

void price_scalar(Cost& cost, const isa::Instruction& instruction, const CardTiming& card) {
  cost.pipe = Pipe::scalar;
  cost.pipe_cycles = is_scalar_float(instruction.opcode) ? scalar_float_cycles : card.pipes.issue;
  cost.result_cycles = card.processor().is_rdna() ? cost.pipe_cycles + 1 : cost.pipe_cycles;
}

// A SIMD of RDNA starts one access of each kind in a cycle.
void price_access(Cost& cost, Action action, Pipe pipe, const CardTiming& card) {
  cost.action = action;
  if (!card.processor().is_rdna()) return;
  cost.pipe = pipe;
  cost.pipe_cycles = card.pipes.issue;
}

void price_control(Cost& cost, const isa::Instruction& instruction, const CardTiming& card) {
  const unsigned immediate = instruction.bits(Field::simm16);
  const unsigned longest_nop = card.processor().family == Family::rdna4 ? 127 : 15;
  const auto does = [&](Action action, unsigned with = 0) {
    cost.action = action;
    cost.immediate = with;
  };
  switch (instruction.opcode) {
    case Opcode::s_barrier: return does(Action::barrier);
    case Opcode::s_barrier_wait: return does(Action::wait_at_barrier);
    case Opcode::s_nop: return does(Action::idle, (immediate & longest_nop) * card.pipes.issue);
    case Opcode::s_sleep: return does(Action::idle, (immediate & 127) * cycles_per_sleep);
    case Opcode::s_setprio: return does(Action::set_priority, immediate & 3);
    // These two only say when the next instruction may go.
    case Opcode::s_delay_alu:
    case Opcode::s_waitcnt_depctr: cost.issue_cycles = 0; return;
    default: break;
  }
  if (instruction.info().group == isa::Group::signal_barrier) return does(Action::signal_barrier);
  if (const auto wait = isa::wait_of(instruction, card.processor())) {
    cost.wait = *wait;
    does(Action::wait);
  }
}

}  // namespace

Cost::Cost(const isa::Instruction& instruction, const isa::Effects& effects, std::uint32_t at,
           const CardTiming& card, unsigned wave_size)
    : address(at),
      next_address(at + instruction.size),
      touch(instruction.info().touch),
      interlocks(interlocks_of(instruction, effects, card.processor())),
      issue_cycles(card.pipes.issue),
      reads(effects.reads.begin(), effects.reads.end()),
      writes(effects.writes.begin(), effects.writes.end()) {
  if (const auto operation = isa::operation_of(instruction, card.processor()))
    counter = operation->counter;
  switch (instruction.info().category) {
    case Category::vector: price_vector(*this, instruction, card, wave_size); break;
    case Category::matrix: price_matrix(*this, instruction, card); break;
    case Category::scalar:
      if (!uses_no_unit(instruction)) price_scalar(*this, instruction, card);
      break;
    case Category::memory: price_access(*this, Action::memory, Pipe::memory, card); break;
    case Category::scalar_memory:
      price_access(*this, Action::scalar_memory, Pipe::scalar, card);
      break;
    case Category::lds: price_access(*this, Action::lds, Pipe::lds, card); break;
    case Category::branch: action = Action::branch; break;
    case Category::other: price_control(*this, instruction, card); break;
  }
}

}  // namespace wavekiln::timing
