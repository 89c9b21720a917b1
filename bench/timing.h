#pragma once

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>
#include <vector>

// Runs the two in turns, and gives for each the median CPU time of all the process's threads.
inline std::array<double, 2> median_cpu_seconds(std::size_t rounds,
                                                const std::function<void()>& first,
                                                const std::function<void()>& second) {
  std::array<std::vector<double>, 2> times;
  for (std::size_t turn = 0; turn < 2 * rounds; ++turn) {
    const std::clock_t start = std::clock();
    turn % 2 == 0 ? first() : second();
    times[turn % 2].push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  for (auto& each : times) std::sort(each.begin(), each.end());
  return {times[0][rounds / 2], times[1][rounds / 2]};
}
