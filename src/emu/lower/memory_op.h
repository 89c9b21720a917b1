// The parts of translating a memory instruction that do not depend on how it is addressed.
#pragma once

#include <optional>
#include <string_view>

#include "emu/interpreter/transfer.h"
#include "emu/lower/lowerings.h"

namespace wavekiln::emu {

// One of those in addressing.h, or the like.
using Locator = std::function<void(Emitter& emitter, MicroOp access)>;

// The "d16" instructions move only one half of a register.
enum class Half : u8 { both, low, high };

struct TransferOp {
  std::string_view name;
  const Transfer* transfer;
  Half half = Half::both;
};

// These follow a locator.
void emit_load(Emitter& emitter, const Transfer& transfer, Row to);
void emit_store(Emitter& emitter, const Transfer& transfer, Row from);

Lowering load_lowering(const Locator& locate, const TransferOp& op, Field destination);
Lowering store_lowering(const Locator& locate, const TransferOp& op, Field source);

// With no `result`, the old value is dropped.
void emit_atomic(Emitter& emitter, const Locator& locate, const Atomic& atomic,
                 std::array<Row, 2> operands, std::optional<Row> result);

// With the tfe bit, a load also says in the VGPR after its data that no page was missing.
void report_residency(Emitter& emitter, unsigned data_dwords);

// For a read that goes past the caches, and so may be waiting for another wave.
void emit_poll(Emitter& emitter);

// glc, either of CDNA 3's bits sc0 and sc1, or a scope beyond the compute unit.
inline bool is_coherent(const Emitter& emitter) {
  return (emitter.bits(Field::cpol) & (emitter.processor().has_memory_scopes() ? 0x18 : 0x11)) != 0;
}
// Whether an atomic gives the old value.
inline bool returns_old(const Emitter& emitter) { return (emitter.bits(Field::cpol) & 1) != 0; }

}  // namespace wavekiln::emu
