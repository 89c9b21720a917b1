// HIP's null stream is not independent: its work waits for all the blocking streams, and theirs
// waits for it. The runtime's streams are independent, so those waits are added here.
#pragma once

#include "shims/hip/process.h"

namespace wavekiln::hip {

Result<std::shared_ptr<StreamState>> find_stream(Process& process, Stream handle);

// The stream, made ready to take new work.
Result<wavekiln::Stream> stream_for_work(Process& process, Stream handle);

// The streams whose earlier work must finish before new work on this one.
std::vector<wavekiln::Stream> streams_before(Process& process, const StreamState& state,
                                             Stream handle);

Result<> record_event(Process& process, Event event, Stream stream);

}  // namespace wavekiln::hip
