// Prints the median wall time, in seconds, of an uncached build by a library that has built before.
//   bench-warm-build FILE TARGET
#include <wavekiln/wavekiln.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bench-warm-build FILE TARGET");
  const wavekiln::Source source = wavekiln::read_source(argv[1]).value();
  std::array<std::chrono::duration<double>, 101> times{};
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    wavekiln::compile(source, {.target = argv[2], .opt_level = 3, .use_cache = false}).value();
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  std::printf("%g\n", times[times.size() / 2].count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
