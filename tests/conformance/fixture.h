// One suite for every backend. $CONFORMANCE_DEVICE names the device to run it on.
#pragma once

#include <wavekiln/wavekiln.h>

#include <cstdlib>
#include <vector>

#include "support/expect.h"

namespace wavekiln {

inline Device open_device_under_test() {
  const char* id = std::getenv("CONFORMANCE_DEVICE");
  return open_device(id != nullptr ? id : "emu:gfx906").value();
}

inline Binary build_kernels(const CompileOptions& options) {
  return compile(TESTS_DIR "/conformance/kernels.ll", options).value();
}

inline std::vector<int> count_up(int size, int step = 1) {
  std::vector<int> values(size);
  for (int index = 0; index < size; ++index) values[index] = index * step;
  return values;
}

struct Conformance : testing::Test {
  Device device = open_device_under_test();
  Module module = device.load(build_kernels({.target = device.info().target})).value();
  Kernel scale = module.kernel("scale").value();
};

}  // namespace wavekiln
