// Kernels from libraries, each beside the same work in native code.
//   workloads NAME [TRITON_CASES]
#include <cblas.h>

#include <map>
#include <rocprim/rocprim.hpp>
#include <string>

#include "race.h"

namespace {

Buffer<_Float16> halves(const Floats& values) {
  return Buffer<_Float16>({values.begin(), values.end()});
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
  const std::map<std::string, void (*)()> workloads{{"sort", sort},
                                                    {"triton-matmul", matmul},
                                                    {"triton-softmax", softmax},
                                                    {"triton-attention", attention}};
  if (argc < 2 || workloads.count(argv[1]) == 0)
    throw std::runtime_error("usage: workloads NAME [TRITON_CASES]");
  if (argc > 2) triton_cases = argv[2];
  workloads.at(argv[1])();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
