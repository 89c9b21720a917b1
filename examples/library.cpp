// From IR to a checked result through the C++ library.
//   example-library examples/saxpy.ll [DEVICE]
#include <wavekiln/wavekiln.h>

#include <cstdio>
#include <numeric>
#include <vector>

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::fputs("usage: example-library saxpy.ll [DEVICE]\n", stderr);
    return 2;
  }
  const auto device = wavekiln::open_device(argc > 2 ? argv[2] : "emu:gfx906").value();
  const auto object = wavekiln::compile(argv[1], {.target = device.info().target}).value();
  const auto kernel = device.load(object).value().kernel("saxpy").value();

  constexpr int count = 1000;
  std::vector<float> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const auto x = device.upload(numbers).value();
  const auto y = device.upload(std::vector<float>(count, 1)).value();
  kernel.launch({.grid = {4}, .block = {256}}, 3.0F, x, y, count).value();

  const std::vector<float> result = y.read<float>().value();
  for (int i = 0; i < count; ++i) {
    if (result[i] == 3 * numbers[i] + 1) continue;
    std::printf("y[%d] is %g\n", i, result[i]);
    return 1;
  }
  std::printf("all %d results are right on %s\n", count, device.info().id.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
