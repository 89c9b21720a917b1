// Hardware registers, clocks, and indexing into the register files.
#include <chrono>

#include "emu/exec/control_flow.h"
#include "emu/exec/rows.h"
#include "emu/exec/scalar_op.h"
#include "emu/memory/aperture.h"
#include "emu/ops/ops.h"
#include "emu/semantics/modifier.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using sem::Part;

enum HardwareRegister : u8 { mode = 1, trap_status = 3, hardware_id = 4, memory_bases = 15 };

// The operand hwreg(id, offset, size).
struct RegisterField {
  u32 id;
  Part part;

  explicit RegisterField(u32 bits)
      : id(bit_field(bits, 0, 6)), part(bit_field(bits, 6, 5), bit_field(bits, 11, 5) + 1) {}

  // Code clears this bit and tests it to repeat a global barrier that failed. Here none does.
  [[nodiscard]] bool is_memory_violation() const {
    return id == trap_status && part.offset == 8 && part.size == 1;
  }
};

void get_register(Wave& wave, const Step& step) {
  const RegisterField field(step.offset);
  // Every workgroup appears to run alone on the first compute unit.
  u32 value = wave.number / 4 | wave.number % 4 << 4;
  if (field.id == mode) value = wave.mode.bits;
  if (field.id == trap_status) value = 0;
  if (field.id == memory_bases) value = shared_aperture | private_aperture >> 16;
  wave.set(step.dst, sem::read_part(value, {field.part}));
}

void lower_getreg(Emitter& emitter) {
  const u16 bits = emitter.bits(Field::simm16);
  const u32 id = RegisterField(bits).id;
  if (id != mode && id != hardware_id && id != memory_bases &&
      !RegisterField(bits).is_memory_violation()) {
    emitter.unsupported(cat("of hardware register ", id));
  }
  emitter.emit(plain<get_register>, {.offset = bits, .dst = emitter.sgpr(Field::sdst)});
}

// scalar[0] goes into the part that scalar[1] names.
void set_mode(Wave& wave, const Step& step) {
  wave.mode.bits = sem::replace_part(wave.read<u32>(step.scalar[0]), wave.mode.bits,
                                     {wave.read<Part>(step.scalar[1])});
}

void set_m0(Wave& wave, const Step& step) {
  wave.set(slot::m0, sem::replace_part(wave.read<u32>(step.scalar[0]), wave.get<u32>(slot::m0),
                                       {wave.read<Part>(step.scalar[1])}));
}

// What follows has to be translated for the new mode.
void emit_mode_change(Emitter& emitter, Scalar value, Part part) {
  emitter.emit(plain<set_mode>, {.scalar = {value, {bits_of(part)}}});
  emit_computed_jump(emitter, {emitter.next_pc()});
}

template <Field Source>
void lower_setreg(Emitter& emitter) {
  const RegisterField field(emitter.bits(Field::simm16));
  if (field.is_memory_violation()) return;
  if (field.id != mode) emitter.unsupported(cat("of hardware register ", field.id));
  emit_mode_change(emitter, emitter.scalar(Source, type_of<u32>), field.part);
}

constexpr Part index_in_m0{0, 8};
constexpr Part indexed_operands_in_m0{12, 4};
constexpr Part indexing_in_mode{std::countr_zero(Mode::gpr_indexing_bit), 1};

void emit_m0_change(Emitter& emitter, Field source, Part part) {
  emitter.emit(plain<set_m0>, {.scalar = {emitter.scalar(source, type_of<u32>), {bits_of(part)}}});
}

void lower_indexing_on(Emitter& emitter) {
  emit_m0_change(emitter, Field::src0, index_in_m0);
  emit_m0_change(emitter, Field::src1, indexed_operands_in_m0);
  emit_mode_change(emitter, {1}, indexing_in_mode);
}

// Adds M0 to one of the two register numbers. Out of range, it reads s0 and writes nothing.
template <class T, bool IndexesSource>
void move_relative(Wave& wave, const Step& step) {
  const u64 index = (IndexesSource ? step.scalar[0].slot : step.dst) + u64{wave.get<u32>(slot::m0)};
  const bool is_in_range = index + sizeof(T) / 4 <= slot::end_of_file;
  if constexpr (IndexesSource) {
    wave.set(step.dst, wave.get<T>(is_in_range ? index : 0));
  } else {
    wave.set(is_in_range ? index : slot::discard, wave.read<T>(step.scalar[0]));
  }
}

template <class T, bool IndexesSource>
void lower_move_relative(Emitter& emitter) {
  emitter.emit(plain<move_relative<T, IndexesSource>>,
               {.scalar = {emitter.scalar(Field::src0, type_of<T>)},
                .dst = emitter.sgpr(Field::sdst, sizeof(T) / 4)});
}

// The same for VGPRs, of which scalar[0] are granted.
template <bool IndexesSource, bool IndexesDestination>
void move_vgpr_relative(Wave& wave, const Step& step) {
  const u64 m0 = wave.get<u32>(slot::m0);
  const u64 end = row::first_vgpr + step.scalar[0].constant;
  const u64 from = step.src[0] + (IndexesSource ? m0 : 0);
  const u64 to = step.dst + (IndexesDestination ? m0 : 0);
  if (to >= end) return;
  wave.rows[row::staging] = wave.rows[from < end ? from : row::first_vgpr];
  wave.merge(wave, {.dst = static_cast<Row>(to)}, 1);
}

template <bool IndexesSource, bool IndexesDestination>
void lower_move_vgpr_relative(Emitter& emitter) {
  if (emitter.has(Field::dpp_ctrl) || emitter.has(Field::src0_sel))
    emitter.unsupported("with DPP or SDWA");
  const Row from =
      IndexesSource ? emitter.vgpr(Field::src0) : source_row(emitter, Field::src0, type_of<u32>);
  emitter.emit(
      plain<move_vgpr_relative<IndexesSource, IndexesDestination>>,
      {.scalar = {{{emitter.granted_vgprs()}}}, .dst = emitter.vgpr(Field::vdst), .src = {from}});
}

template <u64 NanosecondsPerTick>
void read_clock(Wave& wave, const Step& step) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  wave.set<u64>(step.dst, std::chrono::nanoseconds(now).count() / NanosecondsPerTick);
}

template <u64 NanosecondsPerTick>
void lower_clock(Emitter& emitter) {
  emitter.emit(plain<read_clock<NanosecondsPerTick>>, {.dst = emitter.sgpr(Field::sdst, 2)});
}

}  // namespace

void add_wave_state_ops(OpcodeTable& table) {
  table.insert({
      {"s_getreg_b32", lower_getreg},
      {"s_setreg_b32", lower_setreg<Field::sdst>},
      {"s_setreg_imm32_b32", lower_setreg<Field::imm>},
      {"s_set_gpr_idx_on", lower_indexing_on},
      {"s_set_gpr_idx_off",
       [](Emitter& emitter) { emit_mode_change(emitter, {}, indexing_in_mode); }},
      {"s_set_gpr_idx_idx",
       [](Emitter& emitter) { emit_m0_change(emitter, Field::src0, index_in_m0); }},
      {"s_set_gpr_idx_mode",
       [](Emitter& emitter) { emit_m0_change(emitter, Field::simm16, indexed_operands_in_m0); }},
      {"s_movrels_b32", lower_move_relative<u32, true>},
      {"s_movrels_b64", lower_move_relative<u64, true>},
      {"s_movreld_b32", lower_move_relative<u32, false>},
      {"s_movreld_b64", lower_move_relative<u64, false>},
      {"v_movrels_b32", lower_move_vgpr_relative<true, false>},
      {"v_movreld_b32", lower_move_vgpr_relative<false, true>},
      {"v_movrelsd_b32", lower_move_vgpr_relative<true, true>},
      {"s_memtime", lower_clock<1>},
      {"s_memrealtime", lower_clock<10>},
  });
}

}  // namespace wavekiln::emu
