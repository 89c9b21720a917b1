// LLVM can print this too, but takes longer over it than all the rest of a listing does.
#include "edit/disasm/metadata_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/AMDGPUMetadataVerifier.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Support/ConvertUTF.h>

#include "formats/object/message_pack.h"
#include "support/text.h"

namespace wavekiln::disasm {
namespace {

using llvm::StringRef;
using Type = MessagePack::Type;

bool is_plain(StringRef text) {
  return !text.empty() &&
         llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
}

// The assembler tries a scalar as a number and as a truth value first, even in quotes.
bool may_read_as_other_type(StringRef text) {
  constexpr StringRef words[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const auto is_text = [&](StringRef word) { return text.equals_insensitive(word); };
  return text.empty() || (!llvm::isAlpha(text[0]) && text[0] != '_') ||
         llvm::any_of(words, is_text) || text.starts_with_insensitive("inf") ||
         text.starts_with_insensitive("nan");
}

class MetadataPrinter {
 public:
  explicit MetadataPrinter(ByteView note) : pack_(note) {}

  std::optional<std::string> print() {
    text_ = "---";
    return value(0, /*follows_dash=*/false) ? std::optional(text_ + "\n...\n") : std::nullopt;
  }

 private:
  // False for what the text cannot hold.
  bool value(std::size_t indent, bool follows_dash) {
    const llvm::msgpack::Object item = pack_.next();
    switch (item.Kind) {
      case Type::Map:
      case Type::Array: return container(item, indent, follows_dash);
      case Type::String: return string(item.Raw);
      case Type::UInt: (text_ += ' ') += std::to_string(item.UInt); return true;
      case Type::Int: (text_ += ' ') += std::to_string(item.Int); return true;
      case Type::Boolean: text_ += item.Bool ? " true" : " false"; return true;
      default: return false;
    }
  }

  bool container(const llvm::msgpack::Object& head, std::size_t indent, bool follows_dash) {
    const bool is_map = head.Kind == Type::Map;
    if (head.Length == 0) text_ += is_map ? " {}" : " []";
    for (std::size_t index = 0; index < head.Length; ++index) {
      if (index == 0 && follows_dash) {
        text_ += ' ';
      } else {
        (text_ += '\n').append(indent, ' ');
      }
      if (is_map && !key()) return false;
      text_ += is_map ? ':' : '-';
      if (!value(indent + 2, !is_map)) return false;
    }
    return true;
  }

  // A key can have no tag to say that it is a string.
  bool key() {
    const llvm::msgpack::Object item = pack_.next();
    if (item.Kind == Type::UInt) text_ += std::to_string(item.UInt);
    if (item.Kind != Type::String) return item.Kind == Type::UInt;
    text_ += item.Raw;
    const bool has_dot = item.Raw.size() > 1 && item.Raw[0] == '.' && !llvm::isDigit(item.Raw[1]);
    return is_plain(item.Raw) && item.Raw != ".end_amdgpu_metadata" &&
           (has_dot || !may_read_as_other_type(item.Raw));
  }

  bool string(StringRef text) {
    text_ += may_read_as_other_type(text) ? " !str " : " ";
    if (is_plain(text)) {
      text_ += text;
      return true;
    }
    text_ += '"';
    for (const char c : text) {
      // The assembler looks for comments before the YAML is read.
      const bool is_safe =
          static_cast<unsigned char>(c) >= ' ' && !StringRef("\"\\;/#\x7f").contains(c);
      text_ += is_safe ? std::string(1, c) : "\\x" + llvm::toHex(StringRef(&c, 1));
    }
    text_ += '"';
    const auto* start = text.bytes_begin();
    return llvm::isLegalUTF8String(&start, text.bytes_end()) != 0;
  }

  MessagePack pack_;
  std::string text_;
};

// The assembler sorts keys, picks the shortest encodings, and refuses metadata that lacks a key.
bool is_as_the_assembler_writes_it(ByteView note) {
  llvm::msgpack::Document document;
  std::string written;
  if (!document.readFromBlob(as_text(note), /*Multi=*/false)) return false;
  if (!llvm::AMDGPU::HSAMD::V3::MetadataVerifier(/*Strict=*/false).verify(document.getRoot()))
    return false;
  document.writeToBlob(written);
  return written == as_text(note);
}

}  // namespace

std::optional<std::string> metadata_as_yaml(ByteView note) {
  return is_as_the_assembler_writes_it(note) ? MetadataPrinter(note).print() : std::nullopt;
}

}  // namespace wavekiln::disasm
