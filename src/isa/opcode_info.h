// What is known of an opcode without looking at its operands. tools/isa-gen fills in one row for
// each, and every other module asks that table instead of reading a mnemonic.
#pragma once

#include <cstdint>

namespace wavekiln::isa {

// The part of the processor that takes the instruction, as statistics count it.
enum class Category : std::uint8_t {
  vector,
  matrix,
  scalar,
  memory,
  scalar_memory,
  lds,
  branch,
  other,  // Waits, barriers, messages and the end of the program.
};

// Where control goes.
enum class Flow : std::uint8_t {
  next,
  branch,
  conditional_branch,
  call,
  indirect_branch,
  indirect_call,
  end,
  padding,  // s_code_end, which is not meant to run.
  illegal,
};

// How a memory instruction forms its address.
enum class Space : std::uint8_t { none, flat, global, scratch, buffer, image, lds };

// What it does there. From `exchange` on, it is an atomic.
enum class Touch : std::uint8_t { none, load, store, exchange, update, compare_and_swap };

// The path by which its result comes back, which decides the counter that it raises.
enum class Unit : std::uint8_t { none, memory, sampler, ray_tracer, lds, scalar, copier, tensor };

// Instructions that some rule treats alike. Most are in no group.
enum class Group : std::uint8_t {
  none,
  move,
  conditional_move,
  indexed_move,  // M0 is added to the number of a register.
  select,
  swap,
  pack,  // Each part of the result comes from one source.
  read_agpr,
  write_agpr,
  permute_lanes,
  add_with_carry,
  scalar_and,
  scalar_or,
  scalar_xor,
  transcendental,
  dot,
  mfma,
  wmma,
  interpolate,
  wait,
  signal_barrier,
  lds_barrier,  // Arrives at a barrier that is a counter in LDS.
  set_hardware_register,
  get_hardware_register,
  message,
  global_wave_sync,
  prefetch,
  write_back,  // Of a cache.
};

enum class Flag : std::uint8_t {
  accumulates,          // Its destination is also a source.
  adds_to_destination,  // And is the same operand as the third.
  cancels_equal_sources,
  compares_floats_in_memory,
  ends_in_constant,  // A dword that follows the instruction is one of its sources.
  has_64_bit_operand,
  has_packed_modifiers,  // op_sel and op_sel_hi choose halves of its sources.
  hides_op_sel,          // LLVM decodes it whatever its op_sel, but does not say what that is.
  inverts_first,
  inverts_second,
  inverts_result,
  is_addressed_by_lane,
  is_compare,
  is_double_precision,
  is_prefix,         // Of the WMMA instruction that follows.
  is_wide_multiply,  // Of 32-bit integers, which takes four times as long as an addition.
  moves_block,       // Of 32 registers.
  moves_high_half,   // Of a register, to or from memory.
  moves_low_half,
  multiplies_by_constant,
  needs_m0,  // An LDS instruction that reads it on every processor.
  saves_exec,
  stores_low_half,  // Or a part of it.
  transposes,
  works_on_pairs,  // Of 32-bit values, in neighbouring registers.
};

// The types that the names of matrix instructions and conversions speak of.
enum class Element : std::uint8_t {
  none,
  f64,
  f32,
  xf32,
  f16,
  bf16,
  fp8,
  bf8,
  fp6,
  bf6,
  fp4,
  f8f6f4,  // One of the last five, as a field of the instruction says.
  i32,
  i8,
  iu8,  // Signed or unsigned, as a modifier says.
  iu4,
};

// D = A B + C, for each of `blocks` independent sets. A has `size` rows, and so has D.
struct MatrixShape {
  std::uint8_t size = 0;
  std::uint8_t depth = 0;  // The manuals' K.
  std::uint8_t blocks = 1;
  bool is_sparse = false;  // A holds two of every four elements, and C is D.
  Element a{}, b{}, c{}, d{};
  std::uint8_t scale_block = 0;  // How many elements along K share a scale, if there are scales.
};

// Between two float formats, as in v_cvt_scalef32_sr_pk32_fp6_f16.
struct Conversion {
  Element to{}, from{};
  std::uint8_t count = 1;
  bool is_stochastic = false;
  bool is_scaled = false;
  bool shares_scales = false;  // They are bytes of other lanes, and not an f32 of its own.
};

struct OpcodeInfo {
  Category category{};
  Flow flow{};
  Space space{};
  Touch touch{};
  Unit unit{};
  Group group{};
  MatrixShape matrix{};
  Conversion conversion{};
  std::uint32_t flags = 0;

  [[nodiscard]] constexpr bool has(Flag flag) const {
    return (flags >> static_cast<unsigned>(flag) & 1) != 0;
  }
  // Whether it works on each lane of a wave, and not once for them all.
  [[nodiscard]] constexpr bool is_per_lane() const {
    return is_vector_alu() || category == Category::memory || category == Category::lds;
  }
  [[nodiscard]] constexpr bool is_vector_alu() const {
    return category == Category::vector || category == Category::matrix;
  }
  [[nodiscard]] constexpr bool is_atomic() const { return touch >= Touch::exchange; }
};

}  // namespace wavekiln::isa
