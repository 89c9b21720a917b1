#include "observe/capture/capturer.h"

#include <filesystem>

#include "formats/object/names.h"
#include "formats/object/parameter_types.h"
#include "observe/ledger.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

namespace fs = std::filesystem;

ByteView bytes_at(u64 address, u64 size) { return {pointer_to(address), size}; }

Diagnostic out_of_reach(std::string reason) {
  return {.rule = "not-captured",
          .message = std::move(reason),
          .fix = "tune this kernel inside its program, with `run --replace`"};
}

LaunchConfig config_of(const Launch& launch) {
  const auto packet = load<DispatchPacket>(pointer_to(launch.packet_address()));
  const emu::Kernel& kernel = launch.kernel();
  const auto along_each = [&](auto combine) {
    const auto along = [&](unsigned axis) -> u32 {
      return combine(packet.grid_size[axis], packet.workgroup_size[axis]);
    };
    return Dim3{along(0), along(1), along(2)};
  };
  const auto beyond = [](u32 total, u32 fixed) { return total - std::min(total, fixed); };
  return {.grid = along_each(divide_up),
          .block = along_each([](u32 /*grid*/, u32 block) { return block; }),
          .dynamic_lds_bytes = beyond(
              launch.lds_used(), std::max(kernel.descriptor.lds_bytes, kernel.metadata.lds_bytes)),
          .stack_bytes = beyond(launch.scratch_bytes_per_lane(), kernel.descriptor.scratch_bytes),
          .cooperative = launch.global_sync != nullptr,
          .remainder = along_each(std::modulus<u32>())};
}

// Gathers the memory that a launch can reach.
class Gatherer {
 public:
  Gatherer(const Launch& launch, const Allocations& allocations)
      : launch_(launch), image_(launch.kernel().image), allocations_(allocations) {}

  Result<Capture> gather() && {
    capture_ = {.kernel = launch_.kernel().metadata.name, .config = config_of(launch_)};
    TRY(add_arguments());
    for (const Symbol& symbol : image_.object().symbols) {
      if (has_state(symbol)) TRY(add_variable(symbol));
    }
    // It grows meanwhile.
    for (std::size_t done = 0; done < capture_.memory.size();) {
      const Capture::Memory& memory = capture_.memory[done++];
      if (memory.may_hold_pointers())
        TRY(follow(bytes_at(memory.address, memory.before.size()), pointer_step_in_memory));
    }
    return std::move(capture_);
  }

 private:
  Result<> add_arguments() {
    const KernelMetadata& kernel = launch_.kernel().metadata;
    const std::vector<std::string> types = parameter_types(kernel);
    for (auto type = types.begin(); const ArgumentMetadata& argument : kernel.arguments) {
      const ByteView bytes = bytes_at(launch_.arguments().base + argument.offset, argument.size);
      if (argument.kind.starts_with("hidden_global_offset") && bytes.size() == sizeof(u64) &&
          load<u64>(bytes.data()) != 0) {
        return out_of_reach("its grid has an offset");
      }
      if (argument.is_hidden()) continue;
      if (argument.kind == "image" || argument.kind == "sampler")
        return out_of_reach("it uses an image");
      Bytes& block = capture_.arguments;
      block.resize(std::max<u64>(block.size(), argument.offset + argument.size));
      std::ranges::copy(bytes, block.begin() + argument.offset);
      TRY(follow(bytes, pointer_step_in_arguments,
                 type->ends_with('*') ? type->substr(0, type->size() - 1) : ""));
      ++type;
    }
    return {};
  }

  [[nodiscard]] bool is_variable(const Symbol& symbol) const {
    return symbol.is_defined && !symbol.is_function && symbol.size > 0 &&
           !symbol.name.ends_with(".kd") && !symbol.name.starts_with("__hip_cuid_") &&
           image_.object().segment_holding(symbol.address, symbol.size) != nullptr;
  }

  // Whether it now holds something else than it would in a module that has just been loaded.
  [[nodiscard]] bool has_changed(const Symbol& symbol) const {
    const CodeObject& object = image_.object();
    const Segment& segment = *object.segment_holding(symbol.address, symbol.size);
    Bytes loaded(symbol.size);
    const u64 start = std::min(symbol.address - segment.address, segment.file_size);
    std::copy_n(object.bytes.begin() + segment.file_offset + start,
                std::min(symbol.size, segment.file_size - start), loaded.begin());
    return !std::ranges::equal(loaded, bytes_at(image_.base() + symbol.address, symbol.size));
  }

  [[nodiscard]] bool has_state(const Symbol& symbol) const {
    const CodeObject& object = image_.object();
    const auto is_within = [&](const Relocation& it) {
      return it.address - symbol.address < symbol.size;
    };
    // The loader fills in a table of addresses anew.
    if (!is_variable(symbol) || std::ranges::any_of(object.relocations, is_within)) return false;
    const bool is_writable = object.segment_holding(symbol.address, symbol.size)->is_writable;
    return (symbol.is_exported && is_writable) || has_changed(symbol);
  }

  Result<> add_variable(const Symbol& symbol) {
    const u64 address = image_.base() + symbol.address;
    // The symbols that are exported come first, and are then listed once more.
    if (!symbol.is_exported && !numbers_.contains(address))
      return out_of_reach(cat("it may need ", quote(demangled(symbol.name)), ", which is private"));
    return add({.address = address, .variable = symbol.name}, symbol.size);
  }

  Result<> add(Capture::Memory memory, u64 size) {
    const auto [known, is_new] = numbers_.try_emplace(memory.address, capture_.memory.size());
    if (!is_new) {
      std::string& type = capture_.memory[known->second].type;
      if (type != memory.type) type.clear();
      return {};
    }
    if (size > max_input_bytes) return out_of_reach("it uses an allocation of over 4 GiB");
    // Programs free their own memory without unregistering it.
    if (accessible_bytes(pointer_to(memory.address), size, /*for_writing=*/false) < size)
      return out_of_reach("its data points to memory that has been freed");
    memory.before = to_bytes(bytes_at(memory.address, size));
    capture_.memory.push_back(std::move(memory));
    return {};
  }

  Result<> follow(ByteView bytes, std::size_t step, const std::string& type = "") {
    for (std::size_t at = 0; at + sizeof(u64) <= bytes.size(); at += step) {
      const u64 address = load<u64>(&bytes[at]);
      // Linux gives a process no others, and most data is ruled out by this.
      if (address >> 32 == 0 || address >> 47 != 0) continue;
      if (address - image_.base() < image_.size()) {
        TRY(follow_into_module(address - image_.base()));
      } else if (const auto allocation = allocations_.around(address);
                 allocation && allocation->holds(address, 0)) {
        TRY(add({.address = allocation->base, .type = type}, allocation->size));
      }
    }
    return {};
  }

  Result<> follow_into_module(u64 address) {
    for (const Symbol& symbol : image_.object().symbols) {
      if (address - symbol.address < symbol.size && is_variable(symbol))
        return add_variable(symbol);
    }
    return out_of_reach("its data holds the address of a function");
  }

  const Launch& launch_;
  const Image& image_;
  const Allocations& allocations_;
  Capture capture_;
  std::map<u64, std::size_t> numbers_;  // In the capture's memory, by address.
};

std::string folder_name_for(const std::string& kernel) {
  std::string name = base_name(kernel).substr(0, 100);
  std::ranges::replace_if(name, [](unsigned char it) { return std::isalnum(it) == 0; }, '_');
  return name;
}

}  // namespace

bool Capturer::wants(const KernelMetadata& kernel) {
  if (!options_.captures() || kernel.belongs_to_runtime() || kernel.is_run_by_loader())
    return false;
  const std::string& wanted = options_.capture_kernel;
  if (!wanted.empty() && wanted != kernel.name && !is_mangling_of(kernel.name, wanted))
    return false;
  const std::scoped_lock lock(mutex_);
  return ++launches_[kernel.name] == options_.capture_launch.value_or(1);
}

Result<> Capturer::capture(const Launch& launch, const std::function<Result<>()>& run) {
  const emu::Kernel& kernel = launch.kernel();
  if (!wants(kernel.metadata)) return run();
  Result<Capture> capture = Gatherer(launch, allocations_).gather();
  const Result<> ran = run();
  if (capture) {
    capture->has_finished = static_cast<bool>(ran);
    for (Capture::Memory& memory : capture->memory) {
      const ByteView now = bytes_at(memory.address, memory.before.size());
      if (ran && !std::ranges::equal(now, memory.before)) memory.after = to_bytes(now);
    }
  }
  const Result<> saved =
      capture ? save(capture.value(), kernel.image.object().bytes) : capture.error();
  if (saved) return ran;
  Diagnostic refusal = saved.error();
  refusal.message =
      cat("cannot capture ", quote(demangled(kernel.metadata.name)), ": ", refusal.message);
  std::fprintf(stderr, "%s\n", refusal.to_string().c_str());
  note_gap(options_.folder, "a launch could not be captured");
  return ran;
}

Result<> Capturer::save(const Capture& capture, ByteView code) const {
  // Beside its place, so that it appears whole or not at all.
  std::string partial = options_.capture_folder + "/.partial-XXXXXX";
  Result<> saved;
  const auto fail = [&] {
    saved = Diagnostic{Status::system_error, "cannot-write",
                       cat("cannot write in ", quote(options_.capture_folder), ": ", errno_text()),
                       "give --capture a folder that has room"};
  };
  if (mkdtemp(partial.data()) == nullptr) fail();
  if (saved) saved = capture.write(partial, code);
  const std::string stem = cat(options_.capture_folder, '/', folder_name_for(capture.kernel));
  std::string path = stem;
  for (int count = 2; saved && std::rename(partial.c_str(), path.c_str()) != 0; ++count) {
    if (errno != ENOTEMPTY && errno != EEXIST) fail();
    path = cat(stem, '-', count);
  }
  std::error_code ignored;
  fs::remove_all(partial, ignored);
  return saved;
}

}  // namespace wavekiln::observe
