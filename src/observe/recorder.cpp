#include "observe/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "formats/object/names.h"
#include "formats/object/parameter_types.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

bool is_variable(const Symbol& symbol, const CodeObject& object) {
  const Segment* segment = object.segment_holding(symbol.address, symbol.size);
  return symbol.is_defined && symbol.size > 0 && segment != nullptr && segment->is_writable;
}

// The elements have a type only if all the arguments that point into them agree on it.
Snapshot::Buffer describe(const Allocation& allocation, const Launch& launch,
                          std::span<const std::string> types) {
  Snapshot::Buffer buffer{cat("allocation ", allocation.number), allocation.size};
  const auto& arguments = launch.kernel().metadata.arguments;
  for (auto type = types.begin(); const ArgumentMetadata& argument : arguments) {
    if (argument.is_hidden()) continue;
    const std::string element = type->ends_with('*') ? type->substr(0, type->size() - 1) : "";
    ++type;
    const auto at = pointer_in(argument, allocation, launch);
    if (at && buffer.argument.empty()) {
      buffer.argument = name_of(argument, launch);
      buffer.pointer_offset = argument.offset + *at;
      buffer.type = element;
    } else if (at && buffer.type != element) {
      buffer.type.clear();
    }
  }
  if (!allocation.element_type.empty()) buffer.type = allocation.element_type;
  return buffer;
}

// Only the first `readable` bytes are looked at.
Result<> add(Snapshot& snapshot, Snapshot::Buffer buffer, u64 address, u64 readable,
             Mapping& copy) {
  buffer.address = address;
  const bool is_new = copy.size() != buffer.size;
  if (is_new) copy = TRY(Mapping::create(buffer.size));
  for (u64 offset = 0; offset < readable; offset += chunk_bytes) {
    const u64 size = std::min(chunk_bytes, buffer.size - offset);
    if (offset + size > readable) break;
    if (std::memcmp(copy.data() + offset, pointer_to(address + offset), size) == 0) continue;
    std::memcpy(copy.data() + offset, pointer_to(address + offset), size);
    buffer.changes.push_back({offset, {copy.data() + offset, size}});
  }
  if (is_new || !buffer.changes.empty() || !buffer.argument.empty())
    snapshot.buffers.push_back(std::move(buffer));
  return {};
}

}  // namespace

Result<> Recorder::record(const Subject& subject, const Result<>* outcome) {
  const std::scoped_lock lock(mutex_);
  const Launch& launch = subject.launch;
  // Thread ids count up from the process's, and wrap round.
  Snapshot snapshot{.number = subject.number,
                    .thread = static_cast<u32>(subject.host.thread - getpid()),
                    .kernel = launch.kernel().metadata.name,
                    .launch = launch.describe(),
                    .printed = subject.host.take_printed()};
  if (outcome != nullptr && !*outcome) snapshot.fault = outcome->error().rule;
  TRY(add_allocations(snapshot, subject));
  TRY(add_variables(snapshot, launch.kernel().image.neighbours()));
  return write(snapshot);
}

Result<> Recorder::add_allocations(Snapshot& snapshot, const Subject& subject) {
  const std::vector<std::string> types = parameter_types(subject.launch.kernel().metadata);
  std::map<u64, Mapping> kept;
  Result<> added;
  subject.allocations.for_each_live([&](const Allocation& allocation) {
    Mapping& copy = kept[allocation.number] = std::move(allocation_copies_[allocation.number]);
    // Programs free their own memory without unregistering it.
    const u64 readable =
        allocation.kind == Allocation::Kind::borrowed
            ? accessible_bytes(pointer_to(allocation.base), allocation.size, /*for_writing=*/false)
            : allocation.size;
    if (added)
      added = add(snapshot, describe(allocation, subject.launch, types), allocation.base, readable,
                  copy);
  });
  allocation_copies_ = std::move(kept);
  return added;
}

Result<> Recorder::add_variables(Snapshot& snapshot, const LoadedImages& images) {
  Result<> added;
  images.for_each([&](const LoadedImages::Entry& entry) {
    for (const auto& [buffer, address] : variables_of(entry)) {
      if (added) added = add(snapshot, buffer, address, buffer.size, variable_copies_[buffer.name]);
    }
  });
  return added;
}

const std::vector<Recorder::Variable>& Recorder::variables_of(const LoadedImages::Entry& entry) {
  const Image& image = *entry.image;
  const auto [known, is_new] = variables_.try_emplace({&image.neighbours(), entry.serial});
  if (!is_new) return known->second;
  // A symbol is listed once for each table that has it.
  std::set<u64> seen;
  for (const Symbol& symbol : image.object().symbols) {
    if (!is_variable(symbol, image.object()) || !seen.insert(symbol.address).second) continue;
    std::string name = "variable " + quote(demangled(symbol.name));
    if (const unsigned count = ++name_counts_[name]; count > 1) name += cat(" number ", count);
    known->second.push_back({{std::move(name), symbol.size}, image.base() + symbol.address});
  }
  return known->second;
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

}  // namespace wavekiln::observe
