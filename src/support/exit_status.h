#pragma once

#include "wavekiln/result.h"

namespace wavekiln {

// 1 when the work failed, 2 when it could not be started.
inline int exit_status(Status status) {
  const bool is_bad_request = status == Status::invalid_argument ||
                              status == Status::unreadable_input || status == Status::invalid_image;
  return is_bad_request ? 2 : 1;
}

}  // namespace wavekiln
