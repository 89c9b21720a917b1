#include "observe/capture/capture.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

namespace json = llvm::json;

constexpr std::string_view format = "wavekiln capture 1";

std::string index_in(const std::string& folder) { return folder + "/launch.json"; }

std::string memory_in(const std::string& folder, std::size_t number, std::string_view when) {
  return cat(folder, '/', number, '-', when, ".bin");
}

json::Array to_json(Dim3 size) { return json::Array{size.x, size.y, size.z}; }

// The parts of the index. Each gives a default, and notes the damage, for one that is not there.
struct Reader {
  bool is_damaged = false;

  template <class T>
  T need(std::optional<T> value) {
    is_damaged |= !value;
    return value.value_or(T());
  }
  std::uint32_t count(std::optional<std::int64_t> value) {
    is_damaged |= !std::in_range<std::uint32_t>(need(value));
    return need(value);
  }
  Dim3 size(const json::Array* axes) {
    is_damaged |= axes == nullptr || axes->size() != 3;
    if (is_damaged) return {};
    const auto along = [&](unsigned axis) { return count((*axes)[axis].getAsInteger()); };
    return {along(0), along(1), along(2)};
  }
};

}  // namespace

bool Capture::Memory::may_hold_pointers() const {
  return type.empty() || type == "i64" || type == "u64" || type == "i8" || type == "u8";
}

Result<> Capture::write(const std::string& folder, ByteView code) const {
  json::Array listed;
  for (const Memory& it : memory) {
    TRY(write_file(memory_in(folder, listed.size(), "before"), it.before));
    if (!it.after.empty()) TRY(write_file(memory_in(folder, listed.size(), "after"), it.after));
    listed.push_back(json::Object{{"address", it.address},
                                  {"size", it.before.size()},
                                  {"variable", as_utf8(it.variable)},
                                  {"type", it.type},
                                  {"changed", !it.after.empty()}});
  }
  json::Object index{{"format", cat(format)},
                     {"kernel", as_utf8(kernel)},
                     {"grid", to_json(config.grid)},
                     {"block", to_json(config.block)},
                     {"remainder", to_json(config.remainder)},
                     {"lds", config.dynamic_lds_bytes},
                     {"stack", config.stack_bytes},
                     {"cooperative", config.cooperative},
                     {"arguments", llvm::toHex(as_text(arguments))},
                     {"memory", std::move(listed)},
                     {"finished", has_finished}};
  TRY(write_file(code_in(folder), code));
  return write_file(index_in(folder),
                    as_bytes(llvm::formatv("{0:2}\n", json::Value(std::move(index))).str()));
}

Result<Capture> Capture::read(const std::string& folder) {
  const auto refuse = [&](std::string_view problem, std::string fix = "capture the launch again") {
    return Diagnostic{Status::unreadable_input, "bad-capture", cat(quote(folder), ' ', problem),
                      std::move(fix)};
  };
  if (!file_exists(index_in(folder)))
    return refuse("holds no captured launch", "name one of the folders that `run --capture` made");
  const std::string text = TRY(read_file(index_in(folder)));
  const auto parsed = llvm::expectedToOptional(json::parse(without_bom(text)));
  const json::Object* index = parsed ? parsed->getAsObject() : nullptr;
  const json::Array* listed = index != nullptr ? index->getArray("memory") : nullptr;
  if (listed == nullptr) return refuse("has a damaged launch.json");
  if (index->getString("format") != llvm::StringRef(format))
    return refuse("has a format that this release does not know", "use a later wavekiln");

  Reader reader;
  std::string arguments;
  reader.is_damaged = !llvm::tryGetFromHex(reader.need(index->getString("arguments")), arguments);
  Capture capture{
      .kernel = reader.need(index->getString("kernel")).str(),
      .config = {reader.size(index->getArray("grid")), reader.size(index->getArray("block")),
                 reader.count(index->getInteger("lds")), reader.count(index->getInteger("stack")),
                 reader.need(index->getBoolean("cooperative")),
                 reader.size(index->getArray("remainder"))},
      .arguments = to_bytes(as_bytes(arguments)),
      .has_finished = reader.need(index->getBoolean("finished"))};
  for (const json::Value& item : *listed) {
    const json::Object* fields = item.getAsObject();
    if (fields == nullptr) return refuse("has a damaged launch.json");
    const std::int64_t size = reader.need(fields->getInteger("size"));
    const auto contents = [&](std::string_view when) -> Result<Bytes> {
      const std::string bytes = TRY(read_file(memory_in(folder, capture.memory.size(), when)));
      if (std::ssize(bytes) != size) return refuse("has a file of memory with the wrong size");
      return to_bytes(as_bytes(bytes));
    };
    Memory memory{.address = static_cast<std::uint64_t>(reader.need(fields->getInteger("address"))),
                  .variable = reader.need(fields->getString("variable")).str(),
                  .type = reader.need(fields->getString("type")).str(),
                  .before = TRY(contents("before"))};
    if (reader.need(fields->getBoolean("changed"))) memory.after = TRY(contents("after"));
    capture.memory.push_back(std::move(memory));
  }
  if (reader.is_damaged) return refuse("has a damaged launch.json");
  return capture;
}

}  // namespace wavekiln::observe
