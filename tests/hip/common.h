// For HIP programs that run under the drop-in library. Each is compiled against the headers of
// ROCm 5.2 and of ROCm 6.4, and linked with that release of the library.
#pragma once

#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <future>
#include <string>

#define OK(call) ASSERT_EQ(call, hipSuccess)

// The one that the test was linked with.
inline int release() {
  const char* text = std::getenv("HIP_RELEASE");
  return text != nullptr ? std::stoi(text) : 5;
}

template <class T>
T by_release(T in_5, T in_6) {
  return release() == 5 ? in_5 : in_6;
}

// Stops the stream until the gate is opened.
inline void hold(hipStream_t stream, std::promise<void>& gate) {
  const auto wait = [](hipStream_t, hipError_t, void* promise) {
    static_cast<std::promise<void>*>(promise)->get_future().wait();
  };
  OK(hipStreamAddCallback(stream, wait, &gate, 0));
}

// Gives each test 64 zeroes that the host and every device can reach, and a stream.
struct WithValues : testing::Test {
  void SetUp() override {
    OK(hipSetDevice(0));
    OK(hipMallocManaged(&values, 64 * sizeof *values));
    OK(hipMemset(values, 0, 64 * sizeof *values));
    OK(hipStreamCreate(&stream));
  }
  void TearDown() override {
    for (const int device : {1, 0}) {
      OK(hipSetDevice(device));
      OK(hipDeviceReset());
    }
  }

  int* values = nullptr;
  hipStream_t stream = nullptr;
};
