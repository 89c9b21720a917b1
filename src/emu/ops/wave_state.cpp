// Hardware registers and clocks.
#include <chrono>

#include "emu/interpreter/control_flow.h"
#include "emu/lower/mode_change.h"
#include "emu/memory/aperture.h"
#include "emu/ops/ops.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using sem::Part;

enum class HardwareRegister : u8 {
  unknown,
  mode,
  zero,  // Whatever is written.
  gcn_wave_id,
  rdna_wave_id,
  memory_bases,
  flat_scratch_low,
  flat_scratch_high,
  cycles_20_bits,
  cycles_low,
  cycles_high,
  cluster_place,
};

// The operand hwreg(id, offset, size).
struct RegisterField {
  HardwareRegister which;
  Part part;
};

HardwareRegister register_numbered(u32 id, Part part, const Processor& processor) {
  using enum HardwareRegister;
  const bool is_rdna = processor.is_rdna();
  const bool is_rdna4 = processor.family >= Family::rdna4;
  switch (id) {
    case 1: return mode;
    // Code clears this bit of TRAPSTS and tests it to repeat a global barrier that failed.
    case 3: return part.offset == 8 && part.size == 1 ? zero : unknown;
    case 4: return is_rdna ? unknown : gcn_wave_id;
    case 15: return is_rdna4 ? unknown : memory_bases;
    case 20: return is_rdna ? flat_scratch_low : zero;  // On CDNA it is XCC_ID.
    case 21: return is_rdna ? flat_scratch_high : unknown;
    case 23: return is_rdna ? rdna_wave_id : unknown;
    case 24: return is_rdna ? zero : unknown;                            // HW_ID2
    case 26: return is_rdna4 ? zero : unknown;                           // SCHED_MODE
    case 28: return processor.has_clusters() ? cluster_place : unknown;  // IB_STS2
    case 29: return is_rdna4 ? cycles_low : (is_rdna ? cycles_20_bits : unknown);
    case 30: return is_rdna4 ? cycles_high : unknown;
    default: return unknown;
  }
}

RegisterField field_of(const Emitter& emitter) {
  const u32 bits = emitter.bits(Field::simm16);
  const u32 id = bit_field(bits, 0, 6);
  const Part part(bit_field(bits, 6, 5), bit_field(bits, 11, 5) + 1);
  const HardwareRegister which = register_numbered(id, part, emitter.processor());
  if (which == HardwareRegister::unknown) emitter.unsupported(cat("of hardware register ", id));
  return {which, part};
}

u64 nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Some number other than 0 if there is a cluster, and the workgroup's number in it.
u32 place_in_cluster(const Wave& wave) {
  if (wave.shared.cluster_barrier == nullptr) return 0;
  const auto nibble = [&](unsigned index) {
    return bit_field(wave.slots[slot::first_ttmp + 6], 4 * index, 4);
  };
  return 1 << 6 | (nibble(0) + (nibble(3) + 1) * (nibble(1) + (nibble(4) + 1) * nibble(2))) << 21;
}

// Every workgroup appears to run alone on the first compute unit.
u32 value_of(const Wave& wave, HardwareRegister which) {
  using enum HardwareRegister;
  switch (which) {
    case mode: return wave.mode.bits;
    case gcn_wave_id: return wave.number / 4 | wave.number % 4 << 4;
    case rdna_wave_id: return wave.number / 4 | wave.number % 4 << 8;
    case memory_bases: return shared_aperture | private_aperture >> 16;
    case flat_scratch_low: return wave.slots[slot::hidden_flat_scratch];
    case flat_scratch_high: return wave.slots[slot::hidden_flat_scratch + 1];
    case cycles_20_bits: return bit_field(nanoseconds(), 0, 20);
    case cycles_low: return nanoseconds();
    case cycles_high: return nanoseconds() >> 32;
    case cluster_place: return place_in_cluster(wave);
    default: return 0;
  }
}

void read_field(Wave& wave, const Step& step) {
  const auto [which, part] = step.data_as<RegisterField>();
  wave.set(step.dst, sem::read_part(value_of(wave, which), {part}));
}

void lower_getreg(Emitter& emitter) {
  const RegisterField* field = emitter.keep(field_of(emitter));
  emitter.emit(plain<read_field, {.reads = state::mode | state::any_sgpr}>,
               {.dst = emitter.sgprs(Field::sdst), .data = field});
}

template <Field Source>
void lower_setreg(Emitter& emitter) {
  using enum HardwareRegister;
  const auto [which, part] = field_of(emitter);
  const Scalar value = emitter.scalar(Source, type_of<u32>);
  switch (which) {
    case zero: return;
    case mode: return emit_mode_change(emitter, value, part);
    case flat_scratch_low: return emit_slot_change(emitter, slot::hidden_flat_scratch, value, part);
    case flat_scratch_high:
      return emit_slot_change(emitter, slot::hidden_flat_scratch + 1, value, part);
    default: emitter.unsupported("of a read-only register");
  }
}

template <u16 FirstBit>
void lower_float_mode(Emitter& emitter) {
  emit_mode_change(emitter, constant(emitter.bits(Field::simm16)), {FirstBit, 4});
}

void lower_set_banks(Emitter& emitter) { emit_bank_change(emitter, emitter.bits(Field::simm16)); }

void test_bit(Wave& wave, const Step& step) {
  wave.set(step.dst, wave.read<u32>(step.scalar[0]) >> wave.read<u32>(step.scalar[1]) % 32);
}

void lower_vector_skip(Emitter& emitter) {
  emitter.emit(plain<test_bit>, {.dst = slots(slot::discard),
                                 .scalar = {emitter.scalar(Field::src0, type_of<u32>),
                                            emitter.scalar(Field::src1, type_of<u32>)}});
  emit_mode_change(emitter, in_slots(slot::discard), {std::countr_zero(Mode::vector_skip_bit), 1});
}

template <class T, u64 NanosecondsPerTick>
void read_clock(Wave& wave, const Step& step) {
  wave.set<T>(step.dst, nanoseconds() / NanosecondsPerTick);
}

template <class T, u64 NanosecondsPerTick>
void lower_clock(Emitter& emitter) {
  emitter.emit(plain<read_clock<T, NanosecondsPerTick>>,
               {.dst = emitter.sgprs(Field::sdst, sizeof(T) / 4)});
}

// From RDNA 3 on, the real time comes by a message.
template <class T>
void lower_question(Emitter& emitter) {
  constexpr u32 get_realtime = 131;
  if (emitter.bits(Field::src0) != get_realtime)
    emitter.unsupported("with a trap handler's message");
  lower_clock<T, 10>(emitter);
}

}  // namespace

void add_wave_state_ops(Lowerings& table) {
  table.add({
      {"s_getreg_b32", lower_getreg},
      {"s_setreg_b32", lower_setreg<Field::sdst>},
      {"s_setreg_imm32_b32", lower_setreg<Field::imm>},
      {"s_round_mode", lower_float_mode<0>},
      {"s_denorm_mode", lower_float_mode<4>},
      {"s_setvskip", lower_vector_skip},
      {"s_set_vgpr_msb", lower_set_banks},
      {"s_get_shader_cycles_u64", lower_clock<u64, 1>},
      {"s_memtime", lower_clock<u64, 1>},
      {"s_memrealtime", lower_clock<u64, 10>},
      {"s_sendmsg_rtn_b32", lower_question<u32>},
      {"s_sendmsg_rtn_b64", lower_question<u64>},
  });
}

}  // namespace wavekiln::emu
