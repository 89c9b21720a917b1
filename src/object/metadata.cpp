#include "object/metadata.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/BinaryFormat/MsgPackReader.h>

#include <algorithm>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

namespace msgpack = llvm::msgpack;

// A node that tolerates being absent or of the wrong type, and then reads as empty.
class Node {
 public:
  explicit Node(msgpack::DocNode* node) : node_(node) {}

  Node operator[](llvm::StringRef key) const {
    if (!is(msgpack::Type::Map)) return Node(nullptr);
    const auto found = node_->getMap().find(key);
    return Node(found != node_->getMap().end() ? &found->second : nullptr);
  }

  [[nodiscard]] std::vector<Node> items() const {
    std::vector<Node> nodes;
    if (!is(msgpack::Type::Array)) return nodes;
    for (msgpack::DocNode& item : node_->getArray()) nodes.emplace_back(&item);
    return nodes;
  }

  [[nodiscard]] std::string text() const {
    return is(msgpack::Type::String) ? node_->getString().str() : "";
  }

  [[nodiscard]] std::uint32_t number() const {
    std::uint64_t value = 0;
    if (is(msgpack::Type::UInt)) value = node_->getUInt();
    if (is(msgpack::Type::Int)) value = node_->getInt();
    return std::min<std::uint64_t>(value, UINT32_MAX);
  }

  [[nodiscard]] bool is_true() const { return is(msgpack::Type::Boolean) && node_->getBool(); }

 private:
  [[nodiscard]] bool is(msgpack::Type type) const {
    return node_ != nullptr && node_->getKind() == type;
  }

  msgpack::DocNode* node_;
};

Diagnostic bad_metadata(std::string_view problem) {
  return {Status::no_code_for_device, "bad-metadata", cat("the metadata ", problem),
          "correct the .amdgpu_metadata block, or build the file again"};
}

// LLVM's Document has undefined behaviour on a key that is a map or an array, so check first.
bool has_only_string_keys(llvm::StringRef blob) {
  struct Level {
    std::uint64_t remaining;
    bool is_map;
  };
  std::vector<Level> open{{1, false}};
  msgpack::Reader reader(blob);
  while (!open.empty()) {
    if (open.back().remaining == 0) {
      open.pop_back();
      continue;
    }
    const bool is_key = open.back().remaining-- % 2 == 0 && open.back().is_map;
    msgpack::Object object;
    if (!llvm::expectedToOptional(reader.read(object)).value_or(false)) return false;
    if (is_key && object.Kind != msgpack::Type::String) return false;
    if (object.Kind == msgpack::Type::Map) open.push_back({2 * object.Length, true});
    if (object.Kind == msgpack::Type::Array) open.push_back({object.Length, false});
  }
  return true;
}

Result<KernelMetadata> parse_kernel(Node node) {
  KernelMetadata kernel{.name = node[".name"].text(),
                        .symbol = node[".symbol"].text(),
                        .kind = node[".kind"].text(),
                        .kernarg_bytes = node[".kernarg_segment_size"].number(),
                        .lds_bytes = node[".group_segment_fixed_size"].number(),
                        .scratch_bytes = node[".private_segment_fixed_size"].number(),
                        .vgprs = node[".vgpr_count"].number(),
                        .sgprs = node[".sgpr_count"].number(),
                        .max_workgroup_size = node[".max_flat_workgroup_size"].number(),
                        .uses_dynamic_stack = node[".uses_dynamic_stack"].is_true()};
  if (kernel.name.empty() || kernel.symbol.empty()) {
    return bad_metadata("lists a kernel with no .name or no .symbol");
  }

  std::uint64_t end = kernel.kernarg_bytes;
  for (const Node item : node[".args"].items()) {
    const ArgumentMetadata& argument =
        kernel.arguments.emplace_back(ArgumentMetadata{.name = item[".name"].text(),
                                                       .kind = item[".value_kind"].text(),
                                                       .offset = item[".offset"].number(),
                                                       .size = item[".size"].number(),
                                                       .type = item[".type_name"].text()});
    end = std::max(end, std::uint64_t{argument.offset} + argument.size);
  }
  if (end > max_kernarg_bytes) {
    return bad_metadata(cat("gives ", quote(kernel.name), " more than 1 MiB of arguments"));
  }
  kernel.kernarg_bytes = end;
  return kernel;
}

}  // namespace

Result<Metadata> parse_metadata(ByteView note) {
  msgpack::Document document;
  if (!has_only_string_keys(as_text(note)) ||
      !document.readFromBlob(as_text(note), /*Multi=*/false)) {
    return bad_metadata("is not valid MessagePack");
  }
  const Node root(&document.getRoot());
  Metadata metadata;
  if (const std::vector<Node> version = root["amdhsa.version"].items(); version.size() == 2) {
    metadata.version = 3 + static_cast<int>(std::min(version[1].number(), 2U));
  }
  for (const Node node : root["amdhsa.kernels"].items())
    metadata.kernels.push_back(TRY(parse_kernel(node)));
  return metadata;
}

}  // namespace wavekiln
