// Instructions that add M0 to the number of a register. Out of range, they read the first register
// and write nothing.
#include "emu/lower/dpp.h"
#include "emu/lower/mode_change.h"
#include "emu/lower/rows.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

constexpr Part index_in_m0{0, 8};
constexpr Part indexed_operands_in_m0{12, 4};
constexpr Part indexing_in_mode{std::countr_zero(Mode::gpr_indexing_bit), 1};

void emit_m0_change(Emitter& emitter, Field source, Part part) {
  emit_slot_change(emitter, slot::m0, emitter.scalar(source, type_of<u32>), part);
}

void lower_indexing_on(Emitter& emitter) {
  emit_m0_change(emitter, Field::src0, index_in_m0);
  emit_m0_change(emitter, Field::src1, indexed_operands_in_m0);
  emit_mode_change(emitter, constant(1), indexing_in_mode);
}

// The parts of M0 that are added to the source's number and to the destination's.
struct Indices {
  Part source;
  Part destination;
};

constexpr Indices of_source{{0, 32}, {0, 0}};
constexpr Indices of_destination{{0, 0}, {0, 32}};
constexpr Indices of_both{{0, 32}, {0, 32}};
constexpr Indices of_each{{0, 10}, {16, 10}};

u64 indexed(const Wave& wave, u64 number, Part part) {
  return number + sem::read_part(wave.get<u32>(slot::m0), {part});
}

template <class T, const Indices& By>
void move_sgpr(Wave& wave, const Step& step) {
  const auto is_in_range = [](u64 slot) { return slot + sizeof(T) / 4 <= slot::end_of_file; };
  const u64 from = indexed(wave, step.scalar[0].slot, By.source);
  const u64 to = indexed(wave, step.dst, By.destination);
  const T value = By.source.size == 0 ? wave.read<T>(step.scalar[0])
                                      : wave.get<T>(is_in_range(from) ? from : 0);
  wave.set(is_in_range(to) ? to : slot::discard, value);
}

template <class T, const Indices& By>
void lower_move_sgpr(Emitter& emitter) {
  constexpr Behaviour indexing{.reads = state::m0 | state::any_sgpr, .writes = state::any_sgpr};
  const Scalar source = emitter.scalar(Field::src0, type_of<T>);
  emitter.emit(plain<move_sgpr<T, By>, indexing>,
               {.dst = emitter.sgprs(Field::sdst, sizeof(T) / 4), .scalar = {source}});
}

// scalar[0] is the end of the file, and scalar[1] is the part of M0.
std::optional<Row> indexed_row(const Wave& wave, const Step& step, Row base) {
  const u64 row = indexed(wave, base, wave.read<Part>(step.scalar[1]));
  return row < step.scalar[0].constant ? std::optional<Row>(row) : std::nullopt;
}

void read_vgpr(Wave& wave, const Step& step) {
  wave.rows[step.dst] = wave.rows[indexed_row(wave, step, step.src[0]).value_or(row::first_vgpr)];
}

void write_vgpr(Wave& wave, const Step& step) {
  if (const auto to = indexed_row(wave, step, step.dst)) {
    wave.rows[row::staging] = wave.rows[step.src[0]];
    wave.merge(wave, *to, 1);
  }
}

Row emit_read(Emitter& emitter, Field field, Part index) {
  if (index.size == 0) return source_row(emitter, field, type_of<u32>);
  const Row value = emitter.temporary();
  emitter.emit(plain<read_vgpr, {.reads = state::m0 | state::any_vgpr}>,
               {.dst = rows(value),
                .src = {emitter.vgprs(field)},
                .scalar = {constant(emitter.end_of_file(field)), constant(bits_of(index))}});
  return value;
}

void emit_write(Emitter& emitter, Field field, Part index, Row value) {
  emitter.emit(plain<write_vgpr, {.reads = state::m0, .writes = state::any_vgpr}>,
               {.dst = emitter.vgprs(field),
                .src = {rows(value)},
                .scalar = {constant(emitter.end_of_file(field)), constant(bits_of(index))}});
}

template <const Indices& By>
void lower_move_vgpr(Emitter& emitter) {
  if (emitter.has(Field::src0_sel)) emitter.unsupported("with SDWA");
  emit_write(emitter, Field::vdst, By.destination,
             begin_dpp(emitter, emit_read(emitter, Field::src0, By.source)));
  end_dpp(emitter);
}

const Step* skip_if_out_of_range(Wave& wave, const Step& step) {
  return indexed_row(wave, step, step.src[0]) ? step.next() : step.target;
}

// Both registers are destinations, so neither is written if one is out of range.
void lower_swap_vgprs(Emitter& emitter) {
  const Label done = emitter.new_label();
  for (const auto& [field, index] :
       {std::pair{Field::src0, of_each.source}, {Field::vdst, of_each.destination}}) {
    emitter.emit(plain<skip_if_out_of_range, {OpKind::skip, state::m0}>,
                 {.src = {emitter.vgprs(field)},
                  .scalar = {constant(emitter.end_of_file(field)), constant(bits_of(index))},
                  .label = done});
  }
  const Row source = emit_read(emitter, Field::src0, of_each.source);
  const Row destination = emit_read(emitter, Field::vdst, of_each.destination);
  emit_write(emitter, Field::vdst, of_each.destination, source);
  emit_write(emitter, Field::src0, of_each.source, destination);
  emitter.emit_label(done);
}

}  // namespace

void add_indexing_ops(Lowerings& table) {
  table.add({
      {"s_set_gpr_idx_on", lower_indexing_on},
      {"s_set_gpr_idx_off",
       [](Emitter& emitter) { emit_mode_change(emitter, {}, indexing_in_mode); }},
      {"s_set_gpr_idx_idx",
       [](Emitter& emitter) { emit_m0_change(emitter, Field::src0, index_in_m0); }},
      {"s_set_gpr_idx_mode",
       [](Emitter& emitter) { emit_m0_change(emitter, Field::simm16, indexed_operands_in_m0); }},
      {"s_movrels_b32", lower_move_sgpr<u32, of_source>},
      {"s_movrels_b64", lower_move_sgpr<u64, of_source>},
      {"s_movreld_b32", lower_move_sgpr<u32, of_destination>},
      {"s_movreld_b64", lower_move_sgpr<u64, of_destination>},
      {"s_movrelsd_2_b32", lower_move_sgpr<u32, of_each>},
      {"v_movrels_b32", lower_move_vgpr<of_source>},
      {"v_movreld_b32", lower_move_vgpr<of_destination>},
      {"v_movrelsd_b32", lower_move_vgpr<of_both>},
      {"v_movrelsd_2_b32", lower_move_vgpr<of_each>},
      {"v_swaprel_b32", lower_swap_vgprs},
  });
}

}  // namespace wavekiln::emu
