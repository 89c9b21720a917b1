#include "emu/ir/verifier.h"

#include <bitset>
#include <utility>

#include "emu/ir/printer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Goes through the micro-ops of one instruction. Each check gives the rule that is broken, or null.
class Verifier {
 public:
  explicit Verifier(const Grant& registers) : registers_(registers) {}

  const char* check(const MicroOp& op) {
    const char* broken = check_order(op);
    op.for_each_read([&](Place place) { broken = broken != nullptr ? broken : read(place); });
    op.for_each_write([&](Place place) { broken = broken != nullptr ? broken : write(place); });
    if (broken == nullptr && !op.obeys_exec && op.dst.is_vgpr()) return "writes inactive lanes";
    return broken;
  }

  [[nodiscard]] const char* check_end() const {
    if (awaited_labels_.any()) return "skips to a label that does not follow";
    return has_saved_exec_ ? "does not restore EXEC" : nullptr;
  }

 private:
  [[nodiscard]] bool exists(Place place) const {
    const unsigned end =
        place.file == Place::File::rows ? row::first_vgpr + registers_.rows() : slot::count;
    return place.count > 0 && place.end() <= end;
  }

  const char* read(Place place) {
    if (!exists(place)) return "reads a register that the wave does not have";
    if (place == slots(slot::saved_exec, 2) && !std::exchange(has_saved_exec_, false))
      return "restores an EXEC that was not saved";
    for (unsigned row = place.first; place.is_temporary() && row < place.end(); ++row) {
      if (row >= row::first_vgpr || !written_[row]) return "reads a temporary before it is written";
    }
    return nullptr;
  }

  const char* write(Place place) {
    if (!exists(place)) return "writes a register that the wave does not have";
    if (place.first == (place.file == Place::File::rows ? row::zero : slot::zero))
      return "writes the register that is always zero";
    if (place == slots(slot::saved_exec, 2) && std::exchange(has_saved_exec_, true))
      return "saves EXEC twice";
    for (unsigned row = place.first; place.is_temporary() && row < place.end(); ++row) {
      if (row >= row::first_vgpr) return "writes past the last temporary";
      written_.set(row);
    }
    return nullptr;
  }

  const char* check_order(const MicroOp& op) {
    if (op.is(OpKind::label)) {
      awaited_labels_.reset(op.label);
      passed_labels_.set(op.label);
    } else if (op.is(OpKind::repeat)) {
      if (!passed_labels_[op.label]) return "goes back to a label that is not before it";
    } else if (op.is(OpKind::skip) != (op.label != 0)) {
      return "has a label and does not skip, or skips and has none";
    } else if (op.is(OpKind::skip)) {
      awaited_labels_.set(op.label);
    }
    if (op.reads(state::access) && !is_located_) return "uses an access that was not located";
    is_located_ |= op.writes(state::access);
    return nullptr;
  }

  Grant registers_;
  std::bitset<row::first_vgpr> written_;
  std::bitset<256> awaited_labels_;
  std::bitset<256> passed_labels_;
  bool is_located_ = false;
  bool has_saved_exec_ = false;
};

}  // namespace

std::optional<Violation> verify(const Block& block) {
  bool has_ended = false;
  u32 address = 0;
  for (const Lowered& lowered : block.instructions) {
    address = lowered.address;
    Verifier verifier(block.kernel.registers);
    for (const MicroOp& op : lowered.ops) {
      const char* broken = has_ended ? "follows the end of the block" : verifier.check(op);
      if (broken != nullptr)
        return Violation{address, cat(quote(to_string(op, block.kernel.registers)), ' ', broken)};
      has_ended = op.ends_block();
    }
    if (const char* broken = verifier.check_end()) return Violation{address, cat("it ", broken)};
  }
  if (!has_ended) return Violation{address, "control runs off the end of the block"};
  return std::nullopt;
}

}  // namespace wavekiln::emu
