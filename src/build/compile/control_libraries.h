// clang wants one folder with the device libraries, and beside them a small "control" library for
// each target and setting. An installed set may be older than the target, or than clang.
#pragma once

#include "build/compile/toolchain.h"
#include "support/temporary_folder.h"

namespace wavekiln {

// Gives a folder of links to the installed libraries, with those that it lacks generated. It is in
// the cache, because clang hashes its command line into the object, and a path that changed would
// make builds irreproducible. Without a cache it is in `scratch`.
Result<std::string> complete_device_libs(const std::string& installed, const HipRequest& request,
                                         const std::string& clang, const TemporaryFolder& scratch);

}  // namespace wavekiln
