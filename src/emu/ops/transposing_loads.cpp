// Loads whose lanes swap elements afterwards, so that a matrix arrives with its other dimension
// along the registers.
#include "emu/interpreter/elements.h"
#include "emu/lower/addressing.h"
#include "emu/lower/memory_op.h"
#include "emu/lower/rows.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

// Which lane loads the part of the matrix that would be this one's if they came in order.
using Order = unsigned (*)(unsigned lane);

unsigned in_order(unsigned lane) { return lane; }

// gfx1250 has another for each of its narrower sizes.
unsigned order_of_8_bits(unsigned lane) { return (lane & 24) | lane % 2 << 2 | lane / 2 % 4; }
unsigned order_of_6_bits(unsigned lane) { return lane % 4 | lane / 16 << 2 | lane / 4 % 4 << 3; }
unsigned order_of_4_bits(unsigned lane) { return lane % 8 | lane / 16 << 3 | lane / 8 % 2 << 4; }

// In each group of lanes, the loaded elements are a matrix whose rows are as long as the group is
// wide. Each lane gets a column.
struct Transposition {
  unsigned bits;
  unsigned group;
  unsigned loaded_count;  // In each lane.
  // If fewer than the wave has, the later half of a column goes 32 lanes up.
  unsigned source_lanes;
  Order order;
};

void transpose(Wave& wave, const Step& step) {
  const auto [bits, group, loaded_count, source_lanes, order] = step.data_as<Transposition>();
  const unsigned count = loaded_count * source_lanes / wave.lane_count();
  for (unsigned lane = 0; lane < wave.lane_count(); ++lane) {
    const unsigned column = lane % group;
    const unsigned first_source = lane % source_lanes - column + column / loaded_count;
    const unsigned first_row = lane / source_lanes * count;
    for (unsigned index = 0; index < count; ++index) {
      const unsigned source = order(first_source + (first_row + index) * (group / loaded_count));
      set_element(&wave.rows[step.dst], lane, index * bits, bits,
                  element_at(&wave.rows[step.src[0]], source, column % loaded_count * bits, bits));
    }
  }
}

Lowering lowering(const Locator& locate, const Transfer& transfer, unsigned bits, unsigned group,
                  unsigned source_lanes, Order order = in_order) {
  return [=, &transfer](Emitter& emitter) {
    const Row loaded = emitter.temporary(transfer.dwords());
    const Row transposed = emitter.temporary(transfer.dwords());
    override_exec(emitter, first_lanes(source_lanes));
    locate(emitter, {.bytes = transfer.bytes});
    emit_load(emitter, transfer, loaded);
    restore_exec(emitter);
    const Transposition how{bits, group, 8 * transfer.bytes / bits, source_lanes, order};
    emitter.emit(plain<transpose>, {.dst = rows(transposed, transfer.dwords()),
                                    .src = {rows(loaded, transfer.dwords())},
                                    .data = emitter.keep(how)});
    write_destination(emitter, transposed, transfer.dwords() * source_lanes / emitter.lane_count());
  };
}

}  // namespace

void add_transposing_load_ops(Lowerings& table) {
  table.add({
      {"ds_read_b64_tr_b4", lowering(address_lds, transfer_b64, 4, 16, 64)},
      {"ds_read_b96_tr_b6", lowering(address_lds, transfer_b96, 6, 16, 64)},
      {"ds_read_b64_tr_b8", lowering(address_lds, transfer_b64, 8, 16, 64)},
      {"ds_read_b64_tr_b16", lowering(address_lds, transfer_b64, 16, 16, 64)},
      {"global_load_tr_b64", lowering(address_global, transfer_b64, 8, 8, 32)},
      {"global_load_tr_b128", lowering(address_global, transfer_b128, 16, 8, 32)},
      {"global_load_tr4_b64", lowering(address_global, transfer_b64, 4, 16, 32, order_of_4_bits)},
      {"global_load_tr6_b96", lowering(address_global, transfer_b96, 6, 16, 32, order_of_6_bits)},
      {"global_load_tr8_b64", lowering(address_global, transfer_b64, 8, 8, 32)},
      {"global_load_tr16_b128", lowering(address_global, transfer_b128, 16, 8, 32)},
      {"ds_load_tr4_b64", lowering(address_lds, transfer_b64, 4, 16, 32, order_of_4_bits)},
      {"ds_load_tr6_b96", lowering(address_lds, transfer_b96, 6, 16, 32, order_of_6_bits)},
      {"ds_load_tr8_b64", lowering(address_lds, transfer_b64, 8, 16, 32, order_of_8_bits)},
      {"ds_load_tr16_b128", lowering(address_lds, transfer_b128, 16, 8, 32)},
  });
}

}  // namespace wavekiln::emu
