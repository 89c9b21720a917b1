#include "checkers/recorder.h"

#include <fcntl.h>

#include "object/names.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::checkers {
namespace {

bool is_variable(const Symbol& symbol, const CodeObject& object) {
  const Segment* segment = object.segment_holding(symbol.address, symbol.size);
  return symbol.is_defined && symbol.size > 0 && segment != nullptr && segment->is_writable;
}

}  // namespace

Result<> Recorder::record(const Launch& launch, const Allocations& allocations,
                          const Result<>* outcome) {
  Snapshot snapshot{.launch = launch.describe()};
  if (outcome != nullptr && !*outcome) snapshot.fault = outcome->error().rule;

  Copies kept;
  for (const Allocations::Pointer& allocation : allocations.live()) {
    Snapshot::Buffer buffer{.name = cat("allocation ", allocation->number),
                            .size = allocation->size};
    if (const ArgumentMetadata* argument = argument_for(*allocation, launch)) {
      buffer.argument = name_of(*argument, launch);
      buffer.type = argument->type;
    }
    TRY(add(snapshot, std::move(buffer), allocation->base, kept));
  }
  const Image& image = launch.kernel().image;
  for (const Symbol& symbol : image.object().symbols) {
    if (!is_variable(symbol, image.object())) continue;
    TRY(add(snapshot, {.name = "variable " + quote(demangled(symbol.name)), .size = symbol.size},
            image.base() + symbol.address, kept));
  }
  copies_ = std::move(kept);
  return write(snapshot);
}

Result<> Recorder::add(Snapshot& snapshot, Snapshot::Buffer buffer, u64 address, Copies& kept) {
  // A symbol is listed once for each table that has it.
  if (kept.contains(buffer.name)) return {};
  Mapping& copy = kept[buffer.name] = std::move(copies_[buffer.name]);
  if (copy.size() != buffer.size) copy = TRY(Mapping::create(buffer.size));
  for (u64 offset = 0; offset < buffer.size; offset += chunk_bytes) {
    const u64 size = std::min(chunk_bytes, buffer.size - offset);
    if (std::memcmp(copy.data() + offset, pointer_to(address + offset), size) == 0) continue;
    std::memcpy(copy.data() + offset, pointer_to(address + offset), size);
    buffer.changes.push_back({offset, {copy.data() + offset, size}});
  }
  snapshot.buffers.push_back(std::move(buffer));
  return {};
}

Result<> Recorder::write(const Snapshot& snapshot) {
  for (unsigned index = 0; !file_ && (index == 0 || errno == EEXIST); ++index) {
    file_ = Descriptor(open(recording_path(folder_, index).c_str(),
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  }
  if (file_ && file_.write_all(snapshot.encode())) return {};
  return Diagnostic{Status::system_error, "cannot-write",
                    cat("cannot record the launch in ", quote(folder_), ": ", errno_text()),
                    "set TMPDIR to a folder with more room"};
}

}  // namespace wavekiln::checkers
