#include <wavekiln/wavekiln.h>

#include <cstdio>

#include "saxpy.h"

int main() try {
  const auto device = wavekiln::open_device("emu:gfx942").value();
  const auto kernel = device.load(std::as_bytes(std::span(saxpy_code)))->kernel("saxpy").value();
  const auto x = device.upload(std::vector{1.0F, 2.0F}).value();
  const auto y = device.upload(std::vector{10.0F, 20.0F}).value();
  kernel.launch({.block = {2}}, 3.0F, x, y, 2).value();
  return y.read<float>().value() == std::vector{13.0F, 26.0F} ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
