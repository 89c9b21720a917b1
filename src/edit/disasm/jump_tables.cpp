#include "edit/disasm/jump_tables.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace wavekiln::disasm {

// The instructions of the piece that jumps.
struct JumpTables::Code {
  Address start;
  Address end;
  std::map<Address, Entry> instructions;
  std::set<Address> explained;  // As part of a table.

  [[nodiscard]] bool is_filling(Address at) const {
    return instructions.at(at).scalar.role == Role::filling;
  }
  [[nodiscard]] bool is_exit(Address at) const { return !instructions.at(at).scalar.falls_through; }
};

bool fix_code(Layout& layout, Address from, Address to) {
  const auto [begin, end] = std::minmax(from, to);
  Area& area = layout.area_near(begin);
  auto& [start, piece] = *area.piece_at(begin);
  if (begin < start || end > start + piece.size()) return false;
  piece.fix({begin - start, end - start});
  return true;
}

JumpTables::JumpTables(Layout& layout, Dictionary& dictionary)
    : layout_(layout), dictionary_(dictionary) {
  for (const auto& [place, link] : layout.links) {
    if (link.symbol.empty()) referred_to_.insert(link.target);
  }
}

void JumpTables::follow(std::span<const Jump> of_one_piece) {
  Piece& piece = *of_one_piece.front().piece;
  const ByteView bytes = piece.bytes.subspan(piece.header_bytes);
  Code code{of_one_piece.front().start, of_one_piece.front().start + bytes.size()};
  for_each_instruction(dictionary_, bytes, [&](std::uint64_t at, const Entry& entry) {
    code.instructions[code.start + at] = entry;
  });
  for (const Jump& jump : of_one_piece) {
    if (!follow_table(jump, code)) fix_indexed_code(jump, code);
  }
  // A table does not say how long it is. Code that nothing leads to shows that some was missed.
  piece.is_rigid |= has_unexplained_block(code, code.start);
}

// A table ends where other data or code is referred to, or at a word that is no distance to an
// instruction.
bool JumpTables::follow_table(const Jump& jump, Code& code) {
  if (!jump.found.table) return false;
  const unsigned size = jump.found.table->entry_bytes;
  const Address first = jump.start + jump.found.table->start;
  const Address base = jump.start + jump.found.base.to;
  const auto& [start, holder] = *layout_.area_near(first).piece_at(first);
  Address at = first;
  for (; at + size <= start + holder.bytes.size() && at >= start; at += size) {
    if (at != first && referred_to_.contains(at)) break;
    const std::byte* field = &holder.bytes[at - start];
    const Address target =
        base + (size == 8 ? load<std::int64_t>(field) : load<std::int32_t>(field));
    if (!code.instructions.contains(target) || (target >= first && target <= at)) break;
    const auto type = size == 8 ? llvm::ELF::R_AMDGPU_ABS64 : llvm::ELF::R_AMDGPU_ABS32;
    const Link& link =
        layout_.links.try_emplace(at, Link{.type = type, .target = target, .origin = base})
            .first->second;
    if (link.origin != base) return false;
    referred_to_.insert(target);
    code.explained.insert({at, at + size - 4});
  }
  return at != first;
}

void JumpTables::fix_indexed_code(const Jump& jump, Code& code) {
  const Address from = jump.start + jump.found.base.from;
  const Address base = jump.start + jump.found.base.to;
  if (jump.found.direction == CodeReferences::Direction::either || base < code.start ||
      base > code.end) {
    jump.piece->is_rigid = true;
    return;
  }
  Address end =
      jump.found.direction == CodeReferences::Direction::backwards ? code.start : code.end;
  if (jump.found.direction == CodeReferences::Direction::forwards) {
    // The table starts at the base, or after the jump if the index counts from before that.
    const Address after_jump = jump.start + jump.found.offset + 4;
    Address at = from < base ? std::max(base, after_jump) : base;
    unsigned exits = 0;
    for (; code.instructions.contains(at) && (code.is_exit(at) || code.is_filling(at)); at += 4)
      exits += code.is_exit(at) ? 1 : 0;
    if (exits > 1 && !has_unexplained_block(code, at + 4)) end = at;
  }
  const bool is_backwards = jump.found.direction == CodeReferences::Direction::backwards;
  fix_code(layout_, is_backwards ? base : from, end);
  for (Address at = std::min(from, end); at <= std::max(base, end); at += 4)
    code.explained.insert(at);
}

bool JumpTables::has_unexplained_block(const Code& code, Address from) const {
  bool is_reached = true;
  for (const auto& [at, entry] : code.instructions) {
    is_reached |= referred_to_.contains(at) || code.explained.contains(at) || at < from;
    const bool is_padding =
        code.is_filling(at) || load<std::uint32_t>(layout_.bytes_at(at, 4).data()) == 0;
    if (!is_reached && !is_padding && entry.scalar.role != Role::end) return true;
    is_reached &= entry.scalar.falls_through;
  }
  return false;
}

}  // namespace wavekiln::disasm
