// A host file's start-up code tells HIP the name of each kernel and device variable, and HIP looks
// for that name only when the program first uses it.
#pragma once

#include <string_view>
#include <vector>

#include "formats/container/host_file.h"

namespace wavekiln {

struct Registration {
  std::string_view name;  // In the file's bytes.
  bool is_kernel = false;

  auto operator<=>(const Registration&) const = default;
};

// Read from the calls in x86-64 code, so that it works on a stripped file. A name that is passed in
// an unusual way is left out.
std::vector<Registration> registrations_in(const HostFile& file);

}  // namespace wavekiln
