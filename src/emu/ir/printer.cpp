#include "emu/ir/printer.h"

#include "isa/effects.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

std::string range(std::string_view file, unsigned first, unsigned count) {
  return count == 1 ? cat(file, first) : cat(file, '[', first, ':', first + count - 1, ']');
}

std::string name_of_rows(Place place, const Grant& registers) {
  if (place.first == row::zero) return "zero";
  if (place.is_temporary()) return range("t", place.first - row::first_temporary, place.count);
  if (!place.is_vgpr()) return "discard";
  const unsigned number = place.first - row::first_vgpr;
  return number < registers.vgprs ? range("v", number, place.count)
                                  : range("a", number - registers.vgprs, place.count);
}

std::string name_of_slots(Place place) {
  switch (place.first) {
    case slot::zero: return "zero";
    case slot::discard: return "discard";
    case slot::hidden_flat_scratch: return "flat_scratch";
    case slot::saved_exec: return "saved_exec";
    case slot::vcc_is_zero: return "vccz";
    case slot::exec_is_zero: return "execz";
    case slot::barrier_phase: return "barrier_phase";
    case slot::scratch_address: return "scratch_address";
    case slot::tile_cursor: return "tile_cursor";
    default: break;
  }
  if (place.first >= slot::first_lanes)
    return cat("first(", range("v", place.first - slot::first_lanes, place.count), ')');
  return place.first < slot::end_of_file || place.first == slot::scc
             ? isa::register_name(place.first, place.count)
             : range("slot", place.first, place.count);
}

std::string name_of(Place place, const Grant& registers) {
  return place.file == Place::File::rows ? name_of_rows(place, registers) : name_of_slots(place);
}

std::string list_of(std::string_view verb, State touched) {
  constexpr std::array names{"exec",     "scc",    "m0",     "mode",       "any_sgpr",
                             "any_vgpr", "access", "memory", "matrix_unit"};
  std::vector<std::string> listed;
  for (unsigned bit = 0; bit < names.size(); ++bit) {
    if ((touched >> bit & 1) != 0) listed.emplace_back(names[bit]);
  }
  return listed.empty() ? "" : cat("  ", verb, '(', join(listed), ')');
}

}  // namespace

std::string to_string(const MicroOp& op, const Grant& registers) {
  if (op.is(OpKind::label)) return cat('L', unsigned{op.label}, ':');

  std::vector<std::string> results;
  op.for_each_write([&](Place place) { results.push_back(name_of(place, registers)); });

  std::vector<std::string> operands;
  for (const Place place : op.src) {
    if (place) operands.push_back(name_of(place, registers));
  }
  for (const Scalar& scalar : op.scalar) {
    if (scalar.dwords == 0) continue;
    operands.push_back(scalar.is_constant() ? hex(scalar.constant)
                                            : name_of_slots(slots(scalar.slot, scalar.dwords)));
  }
  if (op.flag_in) operands.push_back(name_of_slots(op.flag_in));
  if (op.offset != 0) operands.push_back(cat("offset:", op.offset));
  if (op.bytes != 0) operands.push_back(cat("bytes:", unsigned{op.bytes}));
  if (op.label != 0) operands.push_back(cat('L', unsigned{op.label}));

  return cat(join(results), results.empty() ? "" : " = ", op.primitive->name.data(),
             operands.empty() ? "" : " ", join(operands), list_of("reads", op.behaviour().reads),
             list_of("writes", op.behaviour().writes));
}

std::string to_string(const Block& block, const std::function<std::string(u32)>& describe) {
  std::string text;
  for (const Lowered& lowered : block.instructions) {
    if (lowered.instruction) text += describe(lowered.address) + '\n';
    for (const MicroOp& op : lowered.ops)
      text += cat("    ", to_string(op, block.kernel.registers), '\n');
  }
  return text;
}

}  // namespace wavekiln::emu
