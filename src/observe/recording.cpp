#include "observe/recording.h"

#include "observe/archive.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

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
    archive(buffer.address);
    archive.count(buffer.changes);
    for (auto& chunk : buffer.changes) {
      archive(chunk.offset);
      archive(chunk.bytes);
    }
  }
}

}  // namespace

Bytes Snapshot::encode() const {
  ArchiveWriter writer;
  transfer(*this, writer);
  return std::move(writer.bytes);
}

std::optional<Snapshot> Snapshot::decode(ByteView& recording) {
  ArchiveReader reader{recording};
  Snapshot snapshot;
  transfer(snapshot, reader);
  return reader.is_cut ? std::nullopt : std::optional(std::move(snapshot));
}

std::string recording_path(const std::string& folder, unsigned index) {
  return cat(folder, "/recording-", index);
}

}  // namespace wavekiln::observe
