#pragma once

#include <sys/types.h>

#include <filesystem>

#include "support/file.h"

namespace wavekiln {

// Removed with all that it holds, even if this process is killed: a second one waits to do that.
class TemporaryFolder {
 public:
  static Result<TemporaryFolder> create();

  TemporaryFolder(TemporaryFolder&& other) noexcept
      : path_(std::exchange(other.path_, {})),
        sweeper_(other.sweeper_),
        lifeline_(std::move(other.lifeline_)) {}
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  // Leaves the removing to the process that this one was forked from.
  void keep() { path_.clear(); }

  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  explicit TemporaryFolder(std::filesystem::path path);

  std::filesystem::path path_;
  pid_t sweeper_ = 0;
  Descriptor lifeline_;  // The sweeper starts work when this closes.
};

}  // namespace wavekiln
