#include "formats/object/metadata_edit.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>

#include <algorithm>

#include "support/text.h"

namespace wavekiln {
namespace {

namespace msgpack = llvm::msgpack;

class Note {
 public:
  explicit Note(ByteView bytes) {
    document_.readFromBlob(as_text(bytes), /*Multi=*/false);
    if (!document_.getRoot().isMap()) return;
    msgpack::MapDocNode& root = document_.getRoot().getMap();
    const auto list = root.find("amdhsa.kernels");
    if (list != root.end() && list->second.isArray()) list_ = &list->second;
  }

  // Parsing has shown that each is a map with a name.
  std::span<msgpack::DocNode> kernels() {
    if (list_ == nullptr) return {};
    return {list_->getArray().begin(), list_->getArray().end()};
  }

  void set_kernels(std::span<const msgpack::DocNode> kernels) {
    if (list_ == nullptr) return;
    msgpack::ArrayDocNode list = document_.getArrayNode();
    for (const msgpack::DocNode& kernel : kernels) list.push_back(kernel);
    *list_ = list;
  }

  msgpack::DocNode root() { return document_.getRoot(); }

  Bytes bytes() {
    std::string blob;
    document_.writeToBlob(blob);
    return to_bytes(as_bytes(blob));
  }

 private:
  msgpack::Document document_;
  msgpack::DocNode* list_ = nullptr;
};

std::string_view name_of(msgpack::DocNode kernel) { return kernel.getMap()[".name"].getString(); }

std::string text_of(msgpack::DocNode scalar) {
  const bool is_binary = scalar.getKind() == msgpack::Type::Binary;
  return is_binary ? scalar.getBinary().getBuffer().str() : scalar.toString();
}

void add_lines(std::vector<std::string>& lines, const std::string& path, msgpack::DocNode node) {
  if (node.isMap()) {
    for (const auto& [key, value] : node.getMap()) {
      if (path.empty() && key.isString() && key.getString() == "amdhsa.kernels") continue;
      add_lines(lines, path + text_of(key), value);
    }
  } else if (node.isArray()) {
    for (std::size_t index = 0; const msgpack::DocNode& item : node.getArray())
      add_lines(lines, cat(path, '[', index++, ']'), item);
  } else {
    lines.push_back(printable(cat(path, ": ", text_of(node))));
  }
}

}  // namespace

void replace_kernels(Bytes& note, ByteView other) {
  Note edited(note);
  Note source(other);
  for (const msgpack::DocNode& kernel : source.kernels())
    std::ranges::replace(edited.kernels(), name_of(kernel), kernel, name_of);
  note = edited.bytes();
}

void replace_all_but_kernels(Bytes& note, ByteView other) {
  Note old(note);
  Note edited(other);
  edited.set_kernels(old.kernels());
  note = edited.bytes();
}

std::map<std::string, std::vector<std::string>> metadata_lines(ByteView note) {
  Note parsed(note);
  std::map<std::string, std::vector<std::string>> lines;
  add_lines(lines[""], "", parsed.root());
  for (const msgpack::DocNode& kernel : parsed.kernels())
    add_lines(lines[std::string(name_of(kernel))], "", kernel);
  return lines;
}

std::size_t keep_kernels(Bytes& note, std::span<const std::string> names) {
  Note edited(note);
  std::vector<msgpack::DocNode> kept;
  for (const msgpack::DocNode& kernel : edited.kernels()) {
    if (std::ranges::count(names, name_of(kernel)) != 0) kept.push_back(kernel);
  }
  edited.set_kernels(kept);
  note = edited.bytes();
  return kept.size();
}

void set_resources(Bytes& note, const KernelMetadata& kernel) {
  Note edited(note);
  for (msgpack::DocNode& node : edited.kernels()) {
    if (name_of(node) != kernel.name) continue;
    node.getMap()[".vgpr_count"] = kernel.vgprs;
    node.getMap()[".sgpr_count"] = kernel.sgprs;
    node.getMap()[".private_segment_fixed_size"] = kernel.scratch_bytes;
    if (kernel.agprs != 0) node.getMap()[".agpr_count"] = kernel.agprs;
  }
  note = edited.bytes();
}

}  // namespace wavekiln
