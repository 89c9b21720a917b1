#include "formats/container/kpack.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <zstd.h>

#include <algorithm>

#include "formats/container/compression.h"
#include "formats/object/message_pack.h"
#include "support/damage.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

namespace msgpack = llvm::msgpack;

constexpr std::uint32_t known_version = 1;
constexpr std::size_t header_bytes = 16;
constexpr std::size_t first_object = 64;

std::uint64_t wide_number(MessagePack& cursor) {
  MessagePack copy = cursor;
  const msgpack::Object value = copy.next();
  cursor.skip();
  if (value.Kind == msgpack::Type::Int) return value.Int;
  return value.Kind == msgpack::Type::UInt ? value.UInt : UINT64_MAX;
}

template <class T>
void append_number(Bytes& to, T number) {
  append(to, std::as_bytes(std::span(&number, 1)));
}

std::string label_of(const Kpack::Entry& entry) {
  return cat("hipv4-", amdgpu_triple, "--", entry.target);
}

}  // namespace

Diagnostic Kpack::damaged(std::string_view reason) const {
  return damaged_file(cat(name_, " is a kpack archive that cannot be read: ", reason));
}

Result<Kpack> Kpack::read(MappedFile file, std::string name) {
  Kpack archive(std::move(file), std::move(name));
  const ByteView bytes = archive.file_.bytes();
  if (!is_kpack(bytes) || bytes.size() < header_bytes) return archive.damaged("it has no header");
  if (const auto version = load<std::uint32_t>(&bytes[4]); version != known_version) {
    return Diagnostic{Status::not_supported, "version-mismatch",
                      cat(archive.name_, " is a kpack archive of version ", version, ", and only ",
                          known_version, " is known"),
                      "use a later wavekiln"};
  }
  const auto offset = load<std::uint64_t>(&bytes[8]);
  if (offset >= bytes.size()) return archive.damaged("it is cut short");
  archive.packed_table_ = bytes.subspan(offset);
  TRY(archive.read_table());
  return archive;
}

Result<> Kpack::read_table() {
  MessagePack cursor(packed_table_);
  std::string_view scheme = "none";
  using Range = std::pair<std::uint64_t, std::uint64_t>;
  Range frames;
  std::vector<Range> blobs;
  const auto read_entry = [&](Entry& entry) {
    entry.ordinal = SIZE_MAX;
    cursor.map([&](std::string_view key) {
      key == "ordinal" ? void(entry.ordinal = wide_number(cursor)) : cursor.skip();
    });
  };
  const auto read_blob = [&](Range& blob) {
    cursor.map([&](std::string_view key) {
      if (key != "offset" && key != "size") return cursor.skip();
      (key == "offset" ? blob.first : blob.second) = wide_number(cursor);
    });
  };
  cursor.map([&](std::string_view key) {
    if (key == "compression_scheme") {
      scheme = cursor.text();
    } else if (key == "zstd_offset" || key == "zstd_size") {
      (key == "zstd_offset" ? frames.first : frames.second) = wide_number(cursor);
    } else if (key == "blobs") {
      cursor.array_into(blobs, read_blob);
    } else if (key == "toc") {
      cursor.map([&](std::string_view name) {
        std::vector<Entry>& entries = table_[std::string(name)];
        cursor.map([&](std::string_view target) {
          read_entry(entries.emplace_back(std::string(target)));
        });
      });
    } else {
      cursor.skip();
    }
  });
  if (!cursor.is_sound()) return damaged("its table is damaged");

  is_compressed_ = scheme == "zstd-per-kernel";
  if (is_compressed_) return find_frames(frames.first, frames.second);
  if (scheme != "none") return damaged(cat("its compression, ", quote(scheme), ", is unknown"));
  for (const auto& [offset, size] : blobs) {
    if (!fits(offset, size, file_.bytes().size())) return damaged("it is cut short");
    stored_.push_back(file_.bytes().subspan(offset, size));
  }
  return {};
}

Result<> Kpack::find_frames(std::uint64_t offset, std::uint64_t size) {
  if (size < 4 || !fits(offset, size, file_.bytes().size())) return damaged("it is cut short");
  ByteView rest = file_.bytes().subspan(offset + 4, size - 4);
  for (auto left = load<std::uint32_t>(&file_.bytes()[offset]); left > 0; --left) {
    if (rest.size() < 4 || load<std::uint32_t>(rest.data()) > rest.size() - 4)
      return damaged("it is cut short");
    stored_.push_back(rest.subspan(4, load<std::uint32_t>(rest.data())));
    rest = rest.subspan(4 + stored_.back().size());
  }
  return {};
}

Result<Bytes> Kpack::object(const Entry& entry) const {
  if (entry.ordinal >= stored_.size()) return damaged("its table names an object that it lacks");
  const ByteView stored = stored_[entry.ordinal];
  if (!is_compressed_) return to_bytes(stored);
  const std::uint64_t size = ZSTD_getFrameContentSize(stored.data(), stored.size());
  if (size > most_in_zstd(stored)) return damaged("an object's frame is damaged");
  Bytes object(size);
  if (ZSTD_decompress(object.data(), size, stored.data(), stored.size()) != size)
    return damaged("an object's frame is damaged");
  return object;
}

// A new object gets a new ordinal if the old one is shared. The table keeps every key that it has.
Result<Bytes> Kpack::with(const std::map<std::string, Bytes>& bundles) const {
  msgpack::Document document;
  if (!document.readFromBlob(as_text(packed_table_), /*Multi=*/false))
    return damaged("its table is damaged");
  msgpack::MapDocNode& root = document.getRoot().getMap();
  std::map<std::size_t, unsigned> uses;
  for (const auto& [key, entries] : table_) {
    for (const Entry& entry : entries) ++uses[entry.ordinal];
  }

  std::vector<ByteView> stored = stored_;
  std::vector<Bytes> made;
  for (const auto& [key, bundle] : bundles) {
    const std::vector<Entry>& old = table_.at(key);
    for (const LabelledEntry& fresh : TRY(read_every_entry(bundle, name_))) {
      const auto target = BundleRow{fresh.label}.target();
      const auto known = std::ranges::find(old, fresh.label, label_of);
      if (known != old.end() ? std::ranges::equal(TRY(object(*known)), fresh.contents) : !target)
        continue;
      const std::string name =
          known != old.end() ? known->target : target.value_or(TargetId()).to_string();
      const bool keeps_ordinal = known != old.end() && uses[known->ordinal] == 1;
      const std::size_t ordinal = keeps_ordinal ? known->ordinal : stored.size();
      stored.resize(std::max(stored.size(), ordinal + 1));
      stored[ordinal] =
          made.emplace_back(is_compressed_ ? zstd_frame(fresh.contents) : to_bytes(fresh.contents));

      const msgpack::DocNode target_node = document.getNode(name, /*Copy=*/true);
      msgpack::MapDocNode& row =
          root["toc"].getMap()[key].getMap(/*Convert=*/true)[target_node].getMap(/*Convert=*/true);
      row["type"] = "hsaco";
      row["ordinal"] = std::uint64_t{ordinal};
      row["original_size"] = std::uint64_t{fresh.contents.size()};
      msgpack::ArrayDocNode& targets = root["gfx_arches"].getArray(/*Convert=*/true);
      if (std::find(targets.begin(), targets.end(), target_node) == targets.end())
        targets.push_back(target_node);
    }
  }

  Bytes output = to_bytes(file_.bytes().first(header_bytes));
  output.resize(first_object);
  if (is_compressed_) append_number(output, static_cast<std::uint32_t>(stored.size()));
  msgpack::ArrayDocNode blobs = document.getArrayNode();
  for (const ByteView one : stored) {
    if (is_compressed_) append_number(output, static_cast<std::uint32_t>(one.size()));
    msgpack::MapDocNode blob = document.getMapNode();
    blob["offset"] = std::uint64_t{output.size()};
    blob["size"] = std::uint64_t{one.size()};
    blobs.push_back(blob);
    append(output, one);
  }
  if (is_compressed_) {
    root["zstd_offset"] = std::uint64_t{first_object};
    root["zstd_size"] = std::uint64_t{output.size() - first_object};
  } else {
    root["blobs"] = blobs;
  }
  store(&output[8], std::uint64_t{output.size()});
  std::string table;
  document.writeToBlob(table);
  append(output, as_bytes(table));
  return output;
}

Result<Bytes> bundle_of(std::span<const KpackObject> objects) {
  std::multimap<std::ptrdiff_t, KpackObject, std::greater<>> by_settings;
  for (const KpackObject& object : objects)
    by_settings.emplace(std::ranges::count(object.entry->target, ':'), object);
  std::vector<Bytes> contents;
  std::vector<LabelledEntry> entries{{host_label, {}}};
  for (const auto& [settings, object] : by_settings) {
    const auto [archive, entry] = object;
    const std::string label = label_of(*entry);
    if (std::ranges::count(entries, label, &LabelledEntry::label) == 0)
      entries.push_back({label, contents.emplace_back(TRY(archive->object(*entry)))});
  }
  return TRY(lay_out_bundle(entries)).joined();
}

}  // namespace wavekiln
