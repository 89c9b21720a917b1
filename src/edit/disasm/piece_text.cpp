#include "edit/disasm/piece_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/Base64.h>

#include <algorithm>

#include "support/text.h"

namespace wavekiln::disasm {
namespace {

using namespace llvm::ELF;
using llvm::StringRef;

constexpr std::size_t words_per_line = 8;
constexpr std::size_t comment_column = 64;

std::string_view specifier_of(std::uint32_t type) {
  switch (type) {
    case R_AMDGPU_ABS32_LO: return "@abs32@lo";
    case R_AMDGPU_ABS32_HI: return "@abs32@hi";
    case R_AMDGPU_REL32_LO: return "@rel32@lo";
    case R_AMDGPU_REL32_HI: return "@rel32@hi";
    case R_AMDGPU_GOTPCREL: return "@gotpcrel";
    case R_AMDGPU_GOTPCREL32_LO: return "@gotpcrel32@lo";
    case R_AMDGPU_GOTPCREL32_HI: return "@gotpcrel32@hi";
    case R_AMDGPU_REL64: return "@rel64";
    default: return "";
  }
}

// `lead` is how far before the field the statement starts. In an instruction it is 4, which makes
// up for the length of the s_getpc: so "+(.-anchor)" is right however far apart the two come to be.
std::string expression(const Reference& reference, std::int64_t lead) {
  std::string text = cat(symbol_text(reference.label), specifier_of(reference.type));
  if (reference.is_difference()) {
    const std::string anchor = symbol_text(reference.anchor);
    text = reference.is_negated ? cat(anchor, '-', text) : cat(text, '-', anchor);
  }
  const bool is_anchored = !reference.anchor.empty() && !reference.is_difference();
  const std::int64_t addend = reference.addend + (is_anchored ? lead - 4 : 0);
  if (addend != 0) text += cat(addend > 0 ? "+" : "", addend);
  if (is_anchored) text += cat("+(.-", reference.anchor, ')');
  if (reference.type == R_AMDGPU_REL32 && lead == 0) text += "-.";
  return text;
}

void append_word(std::string& text, std::uint32_t word) {
  text += "0x";
  for (int shift = 28; shift >= 0; shift -= 4) text += llvm::hexdigit((word >> shift) & 15, true);
}

// How many times the first word occurs in a row.
std::size_t run_length(ByteView bytes) {
  std::size_t count = 1;
  while (4 * count + 4 <= bytes.size() && std::memcmp(&bytes[0], &bytes[4 * count], 4) == 0)
    ++count;
  return count;
}

bool is_string(ByteView bytes) {
  const StringRef text = as_text(bytes);
  return text.size() > 4 && text.back() == '\0' && text.front() != '\0' &&
         text.count('\0') * 4 <= text.size() &&
         llvm::all_of(text, [](char c) { return llvm::isPrint(c) || c == '\n' || c == '\0'; });
}

void write_strings(std::string& text, ByteView bytes) {
  for (const std::string_view string : split(as_text(bytes.first(bytes.size() - 1)), '\0')) {
    text += "\t.asciz \"";
    for (const char c : string) {
      if (c == '"' || c == '\\' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += "\"\n";
  }
}

// Walks a piece from start to end, and says what is due at each offset.
class Writer {
 public:
  Writer(std::string& text, const Piece& piece, bool is_for_reading)
      : text_(text), piece_(piece), is_for_reading_(is_for_reading) {}

  void write_code(Dictionary& dictionary, const Comments& comments, Counts& counts) {
    // An assembler cannot measure across the .org of a second entry.
    if (piece_.second_entry == 0) fixed_ = piece_.fixed;
    write_data_until(piece_.header_bytes);
    while (at_ + 4 <= piece_.size()) {
      write_labels();
      const Entry entry = dictionary.look_up(piece_.bytes.subspan(at_));
      if (piece_.second_entry > at_ && label_offset() >= piece_.second_entry &&
          skip_to_second_entry())
        continue;
      ++counts.instructions;
      const auto comment = comments.after.find(at_);
      if (!dictionary.is_reproducible(entry) || !write_instruction(entry)) {
        ++counts.raw;
        write_raw(entry);
      }
      if (comment != comments.after.end()) add_comment(comment->second);
    }
    finish();
  }

  void finish() {
    write_data_until(piece_.size());
    write_labels();
    for (const Label& label : piece_.labels) {
      if (label.size == 0) continue;
      const std::string name = symbol_text(label.name);
      const bool ends_here = label.offset + label.size == piece_.size();
      text_ += cat("\t.size ", name, ", ", ends_here ? cat(".-", name) : cat(label.size), '\n');
    }
    if (!piece_.padding.empty()) write_bytes(text_, piece_.padding, is_for_reading_);
  }

 private:
  [[nodiscard]] std::uint64_t label_offset() const {
    return label_ != piece_.labels.end() ? label_->offset : UINT64_MAX;
  }
  [[nodiscard]] std::uint64_t reference_offset() const {
    return reference_ != piece_.references.end() ? reference_->offset : UINT64_MAX;
  }

  void write_raw(const Entry& entry) {
    const bool is_empty_line = text_.ends_with('\n') && reference_offset() != at_;
    write_data_until(at_ + entry.size);
    if (!entry.text.empty() && is_empty_line)
      text_.insert(text_.size() - 1, cat(" ; ", entry.text));
  }

  // To the line that was just written.
  void add_comment(const std::string& comment) {
    text_.pop_back();
    const std::size_t length = text_.size() - text_.rfind('\n');
    text_.append(comment_column - std::min(length, comment_column), ' ');
    text_ += cat(" ; ", comment, '\n');
  }

  // Any assembler then refuses an edit that changes the size of fixed code.
  void write_guards() {
    for (; !fixed_.empty() && fixed_.front().end <= at_; fixed_ = fixed_.subspan(1)) {
      const std::uint64_t begin = fixed_.front().begin;
      const auto first = std::ranges::lower_bound(piece_.labels, begin, {}, &Label::offset);
      if (first == piece_.labels.end() || begin >= at_) continue;
      text_ += cat("\t.if .-", symbol_text(first->name), " != ", at_ - begin, "\n\t.error \"",
                   fixed_code_complaint, "\"\n\t.endif\n");
    }
  }

  void write_labels() {
    write_guards();
    if (!fixed_.empty() && fixed_.front().begin == at_ && label_offset() == at_)
      text_ += "; Not every distance from here to the next .if has a label. Move nothing there.\n";
    for (; label_offset() <= at_; ++label_) {
      write_attributes(text_, *label_);
      (text_ += symbol_text(label_->name)) += label_->is_anchor ? ":" : ":\n";
    }
  }

  // The hardware jumps there by itself, so it has to stay put when the code before it changes.
  bool skip_to_second_entry() {
    const ByteView rest = piece_.bytes.subspan(at_, piece_.second_entry - at_);
    if (load<std::uint32_t>(rest.data()) != s_nop || run_length(rest) * 4 != rest.size())
      return false;
    text_ += cat("\t.p2align 8\n\t.org ", symbol_text(piece_.name()), '+', piece_.second_entry,
                 " ; With preloaded arguments, the hardware starts here.\n");
    at_ = piece_.second_entry;
    return true;
  }

  // False if there is a label or a reference in it that its text has no place for.
  bool write_instruction(const Entry& entry) {
    const std::uint64_t end = at_ + entry.size;
    if (label_offset() < end) return false;
    text_ += '\t';
    if (reference_offset() >= end) {
      text_ += entry.text;
    } else if (const auto [before, after] = around_referring_operand(entry); !before.empty()) {
      ((text_ += before) += expression(*reference_, reference_offset() - at_)) += after;
      ++reference_;
    } else {
      text_.pop_back();
      return false;
    }
    text_ += '\n';
    at_ = end;
    return true;
  }

  // A branch's target is its last operand. A literal is the one in hexadecimal, or in lit().
  [[nodiscard]] std::pair<StringRef, StringRef> around_referring_operand(const Entry& entry) const {
    const StringRef text = entry.text;
    if (reference_->type == R_AMDGPU_REL16)
      return {entry.is_branch() ? text.take_front(text.rfind(' ') + 1) : "", ""};
    const std::size_t start =
        std::min({text.find(" lit("), text.find(" lit64("), text.find(" 0x")});
    const bool is_literal = reference_offset() + reference_->field_bytes() == at_ + entry.size &&
                            reference_offset() != at_;
    if (start == StringRef::npos || !is_literal || reference_->type == R_AMDGPU_ABS64) return {};
    return {text.take_front(start + 1), text.substr(text.find_first_of(", ", start + 1))};
  }

  void write_data_until(std::uint64_t end) {
    while (at_ < end) {
      write_labels();
      while (reference_offset() < at_) ++reference_;
      if (reference_offset() == at_) {
        write_field(*reference_++);
        continue;
      }
      const std::uint64_t size = std::min({end, label_offset(), reference_offset()}) - at_;
      if (piece_.bytes.empty()) text_ += cat("\t.zero ", size, '\n');
      if (!piece_.bytes.empty())
        write_bytes(text_, piece_.bytes.subspan(at_, size), is_for_reading_);
      at_ += size;
    }
  }

  void write_field(const Reference& reference) {
    if (reference.type == R_AMDGPU_REL16 && at_ + 4 <= piece_.bytes.size()) {
      text_ += cat("\t.short (", expression(reference, 0), "-.-4)/4, ",
                   hex(load<std::uint16_t>(&piece_.bytes[at_ + 2])), '\n');
    } else {
      text_ += cat(reference.field_bytes() == 8 ? "\t.quad " : "\t.long ", expression(reference, 0),
                   '\n');
    }
    at_ += reference.field_bytes();
  }

  std::string& text_;
  const Piece& piece_;
  bool is_for_reading_;
  std::uint64_t at_ = 0;
  std::span<const Range> fixed_;  // What has not yet been guarded.
  std::vector<Label>::const_iterator label_ = piece_.labels.begin();
  std::vector<Reference>::const_iterator reference_ = piece_.references.begin();
};

// The assembler takes "v1", "vcc" or "off" for an operand before it thinks of a symbol.
bool may_read_as_operand(StringRef name) {
  constexpr StringRef starts[] = {"vcc",        "exec",  "ttmp",      "src_", "flat_scratch",
                                  "xnack_mask", "acc",   "tba",       "tma",  "shared_",
                                  "private_",   "pops_", "lds_direct"};
  constexpr StringRef words[] = {"m0",  "scc", "null",  "off",  "pc", "abs",
                                 "neg", "lit", "lit64", "sext", "."};
  const bool is_numbered = StringRef("vsa").contains(name.front()) &&
                           name.drop_front().find_first_not_of("0123456789.lh") == StringRef::npos;
  return is_numbered || llvm::is_contained(words, name) ||
         llvm::any_of(starts, [&](StringRef start) { return name.starts_with(start); });
}

}  // namespace

std::string symbol_text(std::string_view name) {
  if (name.starts_with(".L")) return std::string(name);
  const auto is_usual = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
  if (!name.empty() && !llvm::isDigit(name.front()) && llvm::all_of(name, is_usual) &&
      !may_read_as_operand(name))
    return std::string(name);
  return cat('"', replace_all(replace_all(std::string(name), "\\", "\\\\"), "\"", "\\\""), '"');
}

void write_attributes(std::string& text, const Label& label) {
  const auto say = [&](std::string_view directive, std::string_view rest = "") {
    text += cat('\t', directive, ' ', symbol_text(label.name), rest, '\n');
  };
  if (!label.is_local()) say(label.binding == STB_WEAK ? ".weak" : ".globl");
  if (label.visibility == STV_PROTECTED) say(".protected");
  if (label.visibility == STV_HIDDEN) say(".hidden");
  if (label.type == STT_FUNC) say(".type", ",@function");
  if (label.type == STT_OBJECT) say(".type", ",@object");
}

void write_bytes(std::string& text, ByteView bytes, bool is_for_reading) {
  if (bytes.empty()) return;
  if (!is_for_reading)
    return void(text += cat("\t.base64 \"", llvm::encodeBase64(as_text(bytes)), "\"\n"));
  if (is_string(bytes)) return write_strings(text, bytes);
  while (bytes.size() >= 4) {
    std::size_t count = run_length(bytes);
    if (count > words_per_line) {
      append_word(text += cat("\t.fill ", count, ", 4, "), load<std::uint32_t>(bytes.data()));
    } else {
      count = std::min(words_per_line, bytes.size() / 4);
      for (std::size_t word = 0; word < count; ++word)
        append_word(text += word == 0 ? "\t.long " : ", ", load<std::uint32_t>(&bytes[4 * word]));
    }
    text += '\n';
    bytes = bytes.subspan(4 * count);
  }
  for (const std::byte byte : bytes)
    text += cat("\t.byte ", hex(std::to_integer<unsigned>(byte)), '\n');
}

void write_code(std::string& text, const Piece& piece, Dictionary& dictionary,
                const Comments& comments, Counts& counts) {
  if (!comments.before.empty()) text += cat("; ", comments.before, '\n');
  Writer(text, piece, /*is_for_reading=*/true).write_code(dictionary, comments, counts);
}

void write_data(std::string& text, const Piece& piece, bool is_for_reading) {
  Writer(text, piece, is_for_reading).finish();
}

}  // namespace wavekiln::disasm
