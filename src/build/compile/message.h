// Jobs and outcomes as bytes, for the worker's socket and for the cache. Both ends are always the
// same build of wavekiln, so the format has no version.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "build/compile/job.h"

namespace wavekiln {

// Where a worker finds its socket.
inline constexpr int worker_socket = 3;

std::string encode(Job job);
std::string encode(Outcome outcome);
std::optional<Job> decode_job(std::string_view bytes);
std::optional<Outcome> decode_outcome(std::string_view bytes);

// These fail when the other end is gone.
bool send_message(int socket, std::string_view message);
std::optional<std::string> receive_message(int socket);

}  // namespace wavekiln
