#include "observe/recording.h"

#include <utility>

#include "support/text.h"

namespace wavekiln::observe {
namespace {

struct Writer {
  Bytes bytes;

  void operator()(std::uint64_t number) { append_value(bytes, number); }
  void operator()(const std::string& text) { (*this)(as_bytes(text)); }
  void operator()(ByteView view) {
    (*this)(view.size());
    append(bytes, view);
  }
  void count(const auto& items) { (*this)(items.size()); }
};

struct Reader {
  ByteView& left;
  bool is_cut = false;

  ByteView take(std::uint64_t size) {
    is_cut |= size > left.size();
    return is_cut ? ByteView() : std::exchange(left, left.subspan(size)).first(size);
  }
  std::uint64_t number() {
    const ByteView bytes = take(sizeof(std::uint64_t));
    return is_cut ? 0 : load<std::uint64_t>(bytes.data());
  }

  void operator()(std::uint64_t& value) { value = number(); }
  void operator()(std::string& text) { text = as_text(take(number())); }
  void operator()(ByteView& view) { view = take(number()); }
  void count(auto& items) { items.resize(std::min(number(), left.size())); }
};

void transfer(auto& snapshot, auto& archive) {
  archive(snapshot.number);
  archive(snapshot.thread);
  archive(snapshot.kernel);
  archive(snapshot.launch);
  archive(snapshot.fault);
  archive(snapshot.printed);
  archive.count(snapshot.buffers);
  for (auto& buffer : snapshot.buffers) {
    archive(buffer.name);
    archive(buffer.argument);
    archive(buffer.pointer_offset);
    archive(buffer.type);
    archive(buffer.size);
    archive.count(buffer.changes);
    for (auto& chunk : buffer.changes) {
      archive(chunk.offset);
      archive(chunk.bytes);
    }
  }
}

}  // namespace

Bytes Snapshot::encode() const {
  Writer writer;
  transfer(*this, writer);
  return std::move(writer.bytes);
}

std::optional<Snapshot> Snapshot::decode(ByteView& recording) {
  Reader reader{recording};
  Snapshot snapshot;
  transfer(snapshot, reader);
  return reader.is_cut ? std::nullopt : std::optional(std::move(snapshot));
}

std::string recording_path(const std::string& folder, unsigned index) {
  return cat(folder, "/recording-", index);
}

}  // namespace wavekiln::observe
