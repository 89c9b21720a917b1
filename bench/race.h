// For the HIP programs that run one kernel beside the same work in native code. They check that the
// two agree, and print the emulator's wall time and the peer's CPU time, in seconds.
#pragma once

#include <hip/hip_runtime.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>

#include "check.h"
#include "timing.h"

inline constexpr int rounds = 5;
inline constexpr unsigned block = 256;

using Floats = std::vector<float>;

template <class T>
class Buffer {
 public:
  explicit Buffer(const std::vector<T>& values) : count_(values.size()) {
    check(hipMalloc(&data, count_ * sizeof(T)));
    check(hipMemcpy(data, values.data(), count_ * sizeof(T), hipMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { static_cast<void>(hipFree(data)); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(count_);
    check(hipMemcpy(values.data(), data, count_ * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

  T* data = nullptr;

 private:
  std::size_t count_;
};

// Normally distributed, and exact as f16.
inline Floats random_floats(std::size_t count) {
  static std::mt19937 random(1);
  std::normal_distribution<float> numbers;
  Floats values(count);
  for (float& value : values) value = static_cast<_Float16>(numbers(random));
  return values;
}

template <class T, class Expected>
void race(const std::function<void()>& launch, const std::function<void()>& peer,
          const Buffer<T>& out, const std::vector<Expected>& expected, double tolerance = 0) {
  std::vector<double> walls;
  const auto emulate = [&] {
    const auto start = std::chrono::steady_clock::now();
    launch();
    check(hipDeviceSynchronize());
    walls.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  };
  const double theirs = median_cpu_seconds(rounds, emulate, peer)[1];
  const auto is_near = [&](double got, double wanted) {
    return std::abs(got - wanted) <= tolerance * std::max(1.0, std::abs(wanted));
  };
  const std::vector<T> got = out.read();
  if (!std::equal(got.begin(), got.end(), expected.begin(), is_near))
    throw std::runtime_error("the results differ");
  std::sort(walls.begin(), walls.end());
  std::printf("%g %g\n", walls[rounds / 2], theirs);
}
