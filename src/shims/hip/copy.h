#pragma once

#include "shims/hip/process.h"

namespace wavekiln::hip {

// When a call returns.
struct Timing {
  Stream stream = nullptr;
  bool waits = true;
};

inline Timing queued_on(Stream stream) { return {stream, false}; }

Reply copy(Process& process, void* to, const void* from, std::size_t size, CopyKind kind,
           Timing timing);

}  // namespace wavekiln::hip
