// What `compare` keeps of a process: the state of every buffer before and after each launch, as the
// chunks that have changed. It lives only as long as the command.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace wavekiln::observe {

inline constexpr std::uint64_t chunk_bytes = 4096;

// The views are of the buffers when writing, and of the recording when reading.
struct Snapshot {
  struct Chunk {
    std::uint64_t offset = 0;
    ByteView bytes;
  };

  struct Buffer {
    std::string name;  // The same in every snapshot. One that is new starts as zeros.
    std::uint64_t size = 0;
    std::string type{};  // Of its elements, if that is known.
    // The first argument of this launch that points into it, if any, and where that pointer is.
    std::string argument{};
    std::uint64_t pointer_offset = 0;
    std::uint64_t address = 0;
    std::vector<Chunk> changes{};
  };

  std::uint64_t number = 0;  // Of the launch. The first snapshot with it is the one before.
  std::uint64_t thread = 0;  // That asked for it. A thread that was started later has a higher one.
  std::string kernel{};
  std::string launch{};  // The kernel, grid and block.
  std::string fault{};
  std::string printed{};
  std::vector<Buffer> buffers{};  // Those that are new, have changed, or are arguments.

  [[nodiscard]] Bytes encode() const;
  // Takes it off the front. Empty at the end, or where the run was cut short.
  static std::optional<Snapshot> decode(ByteView& recording);
};

// Of the process that was the `index`th to launch a kernel.
std::string recording_path(const std::string& folder, unsigned index);

}  // namespace wavekiln::observe
