// What is needed of the CUDA toolkit: ptxas and fatbinary, which are run, and libdevice.
#pragma once

#include <filesystem>
#include <span>

#include "build/compile/job_runner.h"

namespace wavekiln {

struct NvidiaCode {
  std::string target;
  std::string ptx;
  std::string cubin;
};

class CudaToolkit {
 public:
  // The chosen one if there is a choice, else the first in the usual places.
  static Result<CudaToolkit> find(const std::filesystem::path& chosen);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  // Empty if it has none.
  [[nodiscard]] std::string libdevice() const;
  // It changes when the toolkit does.
  [[nodiscard]] std::string identity() const;

  // The job's one input is PTX.
  [[nodiscard]] Finished make_cubin(const Job& job) const;
  [[nodiscard]] Result<std::string> make_fatbin(std::span<const NvidiaCode> code) const;

 private:
  static std::filesystem::path root_on_path();
  explicit CudaToolkit(std::filesystem::path root) : root_(std::move(root)) {}
  [[nodiscard]] std::string program(std::string_view name) const { return root_ / "bin" / name; }
  [[nodiscard]] Result<Outcome> run_ptxas(const Job& job) const;

  std::filesystem::path root_;
};

}  // namespace wavekiln
