// Kernels of many kinds, each beside the same work in native code. It runs one, checks that the two
// agree, and prints the emulator's wall time and the peer's CPU time, in seconds.
//   workloads NAME [TRITON_CASES]
#include <cblas.h>
#include <hip/hip_runtime.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>
#include <rocprim/rocprim.hpp>
#include <stdexcept>
#include <string>

#include "timing.h"

namespace {

constexpr int rounds = 3;
constexpr unsigned block = 256;

using Floats = std::vector<float>;

void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorName(status));
}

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
Floats random_floats(std::size_t count) {
  static std::mt19937 random(1);
  std::normal_distribution<float> numbers;
  Floats values(count);
  for (float& value : values) value = static_cast<_Float16>(numbers(random));
  return values;
}

Buffer<_Float16> halves(const Floats& values) {
  return Buffer<_Float16>({values.begin(), values.end()});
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

// The stencil and the divergent kernel are the same source on both sides.

constexpr unsigned side = 2048;

__host__ __device__ void smooth(const float* in, float* out, unsigned x, unsigned y) {
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  const float* at = in + std::size_t{y} * side + x;
  out[y * side + x] = (at[-1] + at[1] + *(at - side) + at[side] + at[0]) * 0.2F;
}

__global__ void smooth_all(const float* in, float* out) {
  smooth(in, out, blockIdx.x * block + threadIdx.x, blockIdx.y);
}

void stencil() {
  const Floats in = random_floats(std::size_t{side} * side);
  Floats out(in.size());
  const Buffer device_in(in), device_out(out);
  race([&] { smooth_all<<<dim3(side / block, side), block>>>(device_in.data, device_out.data); },
       [&] {
         for (unsigned y = 0; y < side; ++y) {
           for (unsigned x = 0; x < side; ++x) smooth(in.data(), out.data(), x, y);
         }
       },
       device_out, out, 1e-6);
}

__host__ __device__ unsigned collatz_steps(std::uint64_t number) {
  unsigned steps = 0;
  for (; number > 1; ++steps) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
  return steps;
}

__global__ void count_steps(unsigned* out) {
  const unsigned item = blockIdx.x * block + threadIdx.x;
  out[item] = collatz_steps(item);
}

void divergent() {
  std::vector<unsigned> out(1 << 18);
  const Buffer device_out(out);
  race([&] { count_steps<<<out.size() / block, block>>>(device_out.data); },
       [&] {
         for (unsigned item = 0; item < out.size(); ++item) out[item] = collatz_steps(item);
       },
       device_out, out);
}

void sort() {
  std::vector<unsigned> in(1 << 20), sorted;
  std::generate(in.begin(), in.end(), std::mt19937(1));
  const Buffer device_in(in), device_out(in);
  std::size_t bytes = 0;
  const auto sort_keys = [&](void* storage) {
    check(rocprim::radix_sort_keys(storage, bytes, device_in.data, device_out.data, in.size()));
  };
  sort_keys(nullptr);
  const Buffer storage{std::vector<char>(bytes)};
  race([&] { sort_keys(storage.data); },
       [&] {
         sorted = in;
         std::sort(sorted.begin(), sorted.end());
       },
       device_out, sorted);
}

// Triton's kernels, at larger sizes than their recorded cases have.

std::string triton_cases;

class TritonKernel {
 public:
  TritonKernel(const std::string& folder, const char* name, unsigned lds_bytes)
      : lds_bytes_(lds_bytes) {
    check(hipModuleLoad(&module_, (triton_cases + '/' + folder + "/gfx942.hsaco").c_str()));
    check(hipModuleGetFunction(&kernel_, module_, name));
  }
  TritonKernel(const TritonKernel&) = delete;
  TritonKernel& operator=(const TritonKernel&) = delete;
  ~TritonKernel() { static_cast<void>(hipModuleUnload(module_)); }

  template <class... Arguments>
  void launch(dim3 grid, Arguments... arguments) const {
    void* scratch = nullptr;
    void* all[] = {static_cast<void*>(&arguments)..., static_cast<void*>(&scratch),
                   static_cast<void*>(&scratch)};
    check(hipModuleLaunchKernel(kernel_, grid.x, grid.y, 1, block, 1, 1, lds_bytes_, nullptr, all,
                                nullptr));
  }

 private:
  hipModule_t module_ = nullptr;
  hipFunction_t kernel_ = nullptr;
  unsigned lds_bytes_;
};

void matmul() {
  constexpr int n = 512;
  const Floats a = random_floats(std::size_t{n} * n), b = random_floats(a.size());
  Floats out(a.size());
  const Buffer device_a = halves(a), device_b = halves(b);
  const Buffer device_out(out);
  const TritonKernel kernel("matmul_f16", "matmul", 8192);
  race(
      [&] { kernel.launch({n / 64, n / 64}, device_a.data, device_b.data, device_out.data, n, n); },
      [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n,
                    0, out.data(), n);
      },
      device_out, out, 1e-3);
}

void softmax_rows(const Floats& in, Floats& out, std::size_t length) {
  for (std::size_t row = 0; row < in.size(); row += length) {
    const float largest = *std::max_element(&in[row], &in[row] + length);
    float sum = 0;
    for (std::size_t at = row; at < row + length; ++at) sum += out[at] = std::exp(in[at] - largest);
    for (std::size_t at = row; at < row + length; ++at) out[at] /= sum;
  }
}

void softmax() {
  constexpr int rows = 4096, length = 500;
  const Floats in = random_floats(std::size_t{rows} * length);
  Floats out(in.size());
  const Buffer device_in(in), device_out(out);
  const TritonKernel kernel("softmax_f32", "softmax", 16);
  race([&] { kernel.launch(rows, device_in.data, device_out.data, length); },
       [&] { softmax_rows(in, out, length); }, device_out, out, 1e-5);
}

void attention() {
  constexpr int n = 1024, depth = 64;
  const Floats q = random_floats(std::size_t{n} * depth);
  const Floats k = random_floats(q.size()), v = random_floats(q.size());
  Floats scores(std::size_t{n} * n), out(q.size());
  const Buffer device_q = halves(q), device_k = halves(k), device_v = halves(v);
  const Buffer device_out = halves(out);
  const TritonKernel kernel("attention_f16", "attention", 24576);
  race(
      [&] {
        kernel.launch(n / 64, device_q.data, device_k.data, device_v.data, device_out.data, n);
      },
      [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, n, depth, 0.125F, q.data(), depth,
                    k.data(), depth, 0, scores.data(), n);
        // It is causal.
        for (std::size_t row = 0; row < n; ++row)
          std::fill_n(scores.data() + row * n + row + 1, n - row - 1, -INFINITY);
        softmax_rows(scores, scores, n);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, depth, n, 1, scores.data(), n,
                    v.data(), depth, 0, out.data(), depth);
      },
      device_out, out, 3e-3);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> workloads{
      {"stencil", stencil},      {"divergent", divergent},    {"sort", sort},
      {"triton-matmul", matmul}, {"triton-softmax", softmax}, {"triton-attention", attention}};
  if (argc < 2 || workloads.count(argv[1]) == 0)
    throw std::runtime_error("usage: workloads NAME [TRITON_CASES]");
  if (argc > 2) triton_cases = argv[2];
  workloads.at(argv[1])();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
