// The tensor instructions, which ignore EXEC. A tile is cut into pieces that the lanes move with
// ordinary loads and stores, round after round, so that all that watches memory sees them too.
#include "emu/interpreter/locate.h"
#include "emu/lower/addressing.h"
#include "emu/lower/memory_op.h"
#include "emu/lower/rows.h"
#include "emu/lower/scalar_op.h"
#include "emu/memory/tile.h"
#include "emu/ops/ops.h"
#include "emu/semantics/atomic.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

// The pieces of each size have a loop of their own, and a run of bytes has the largest that fit.
constexpr std::array piece_transfers{&transfer_b128, &transfer_b32, &transfer_u8};

struct Copy {
  std::array<Place, 4> groups;
  bool is_store;

  [[nodiscard]] Tile tile(const Wave& wave) const {
    Tile::Descriptor descriptor;
    u32* next = descriptor.data();
    for (const Place group : groups)
      next = std::copy_n(&wave.slots[group.first], group.count, next);
    return {descriptor, is_store};
  }
};

struct Cursor {
  u32 row;
  u32 byte;
};

// The rows that `next_pieces` fills.
enum PieceRow : u8 { address_low, address_high, lds_offset, is_inside, piece_rows };

[[noreturn]] void refuse_size(const Step& step, const Tile& tile) {
  throw Fault{.rule = "illegal-instruction",
              .what = cat("has a tensor descriptor whose tile has ", tile.rows(), " rows"),
              .fix = "check the tile's dimensions in the descriptor",
              .address = step.address,
              .lane = 0};
}

// Gives the lanes the next pieces of `bytes` bytes, and makes those lanes the active ones. `offset`
// is the next larger size. Skips to its label when there are none.
const Step* next_pieces(Wave& wave, const Step& step) {
  const auto& copy = step.data_as<Copy>();
  const Tile tile = copy.tile(wave);
  if (tile.rows() > UINT32_MAX / 256) refuse_size(step, tile);
  Lanes* out = &wave.rows[step.dst];
  auto at = wave.get<Cursor>(slot::tile_cursor);
  unsigned lane = 0;
  while (lane < wave.lane_count() && at.row < tile.rows()) {
    const Tile::Row row = tile.row(at.row);
    const u32 end = copy.is_store ? row.bytes_inside : tile.row_bytes();
    while (lane < wave.lane_count() && at.byte < end) {
      const bool inside = at.byte < row.bytes_inside;
      const u64 position = row.lds_position + at.byte;
      const u32 run = std::min<u64>((inside ? row.bytes_inside : end) - at.byte,
                                    tile.bytes_before_gap(position));
      const u32 taken = run >= bits_of(step.offset) ? run - run % step.offset : 0;
      if (taken != 0 || run < step.bytes) {
        at.byte += taken != 0 ? taken : run;
        continue;
      }
      out[address_low][lane] = row.address + at.byte;
      out[address_high][lane] = (row.address + at.byte) >> 32;
      out[lds_offset][lane] = tile.lds_offset(position);
      out[is_inside][lane++] = inside ? 1 : 0;
      at.byte += step.bytes;
    }
    if (at.byte >= end) at = {at.row + 1, 0};
  }
  wave.set(slot::tile_cursor, at);
  if (lane == 0) return step.target;
  wave.set_mask(slot::exec, first_lanes(lane));
  return step.next();
}

// Leaves the lanes that were active in dst.
void keep_those_inside(Wave& wave, const Step& step) {
  LaneMask inside = 0;
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    inside |= LaneMask{wave.rows[step.src[0]][lane]} << lane;
  });
  wave.set(step.dst, wave.exec());
  wave.set_mask(slot::exec, inside);
}

const Step* go_round(Wave& /*wave*/, const Step& step) { return step.target; }

// Gives lane 0 the barrier's offset, or skips to its label if there is none.
const Step* find_barrier(Wave& wave, const Step& step) {
  const auto barrier = step.data_as<Copy>().tile(wave).barrier();
  if (!barrier) return step.target;
  wave.rows[step.dst][0] = *barrier;
  wave.set_mask(slot::exec, 1);
  return step.next();
}

constexpr Behaviour choosing_lanes{OpKind::skip, state::any_sgpr, state::exec};
constexpr Behaviour changing_exec{.reads = state::exec, .writes = state::exec};

void emit_round(Emitter& emitter, const Transfer& transfer, Row pieces, bool is_store) {
  const MicroOp in_memory{.src = {rows(pieces + address_low), rows(pieces + address_high)},
                          .bytes = transfer.bytes,
                          .is_store = is_store};
  const MicroOp in_lds{.bytes = transfer.bytes, .is_store = !is_store};
  const Row carried = emitter.temporary(transfer.dwords());
  if (is_store) {
    address_lds_at(emitter, in_lds, pieces + lds_offset);
    emit_load(emitter, transfer, carried);
    emitter.emit(locate_global, in_memory);
    return emit_store(emitter, transfer, carried);
  }
  const Place all_lanes_used = slots(slot::discard, 2);
  for (unsigned dword = 0; dword < transfer.dwords(); ++dword)
    copy_rows(emitter, carried + dword, row::zero);
  emitter.emit(plain<keep_those_inside, changing_exec>,
               {.dst = all_lanes_used, .src = {rows(pieces + is_inside)}});
  emitter.emit(locate_global, in_memory);
  emit_load(emitter, transfer, carried);
  restore_exec(emitter, all_lanes_used);
  address_lds_at(emitter, in_lds, pieces + lds_offset);
  emit_store(emitter, transfer, carried);
}

void emit_arrival(Emitter& emitter, const Copy* copy) {
  const Label done = emitter.new_label();
  const Row barrier = emitter.temporary();
  emitter.emit(plain<find_barrier, choosing_lanes>,
               {.dst = rows(barrier), .label = done, .data = copy});
  const Locator locate = [&](Emitter& emitter, MicroOp access) {
    address_lds_at(emitter, access, barrier);
  };
  emit_atomic(emitter, locate, atomic<sem::arrive_at_barrier>, {broadcast(emitter, constant(1), 2)},
              std::nullopt);
  emitter.emit_label(done);
}

void lower_copy(Emitter& emitter) {
  const auto group = [&](Field field, unsigned count) {
    return emitter.has(field) ? emitter.source_sgprs(field, count) : slots(slot::zero, count);
  };
  const Copy* copy = emitter.keep(Copy{{group(Field::group0, 4), group(Field::group1, 8),
                                        group(Field::group2, 4), group(Field::group3, 4)},
                                       emitter.instruction().info().touch == isa::Touch::store});
  const Row pieces = emitter.temporary(piece_rows);
  override_exec(emitter, 0);
  i32 larger = INT32_MAX;
  for (const Transfer* transfer : piece_transfers) {
    const Label again = emitter.new_label();
    const Label done = emitter.new_label();
    emit_scalar_move(emitter, slots(slot::tile_cursor, 2), constant(0));
    emitter.emit_label(again);
    emitter.emit(plain<next_pieces, choosing_lanes>,
                 {.dst = rows(pieces, piece_rows),
                  .offset = std::exchange(larger, transfer->bytes),
                  .bytes = transfer->bytes,
                  .label = done,
                  .data = copy});
    emit_round(emitter, *transfer, pieces, copy->is_store);
    emitter.emit(plain<go_round, {OpKind::repeat}>, {.label = again});
    emitter.emit_label(done);
  }
  emit_arrival(emitter, copy);
  restore_exec(emitter);
}

}  // namespace

void add_tensor_ops(Lowerings& table) {
  table.add({{"tensor_load_to_lds", lower_copy}, {"tensor_store_from_lds", lower_copy}});
}

}  // namespace wavekiln::emu
