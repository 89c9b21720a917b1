// What `launch` does with its buffers afterwards: --print, --save and --expect.
#pragma once

#include "cli/array.h"
#include "cli/command.h"
#include "wavekiln/runtime.h"

namespace wavekiln::cli {

class LaunchRequests {
 public:
  // Gives the buffer of the parameter with that number. Null if it has none.
  using Buffers = std::function<Result<const Array*>(std::size_t parameter)>;

  void describe(std::vector<Option>& options);

  [[nodiscard]] bool any() const { return !prints_.empty() || !saves_.empty() || expects(); }
  [[nodiscard]] bool expects() const { return !expectations_.empty(); }
  // The files that they may read, and those that they write.
  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] std::vector<std::string> outputs() const;

  // Before the launch, so that a mistake in them costs no time.
  Result<> resolve(const KernelInfo& kernel, const Buffers& buffers);
  [[nodiscard]] Result<> carry_out(const Buffers& buffers) const;

  double tolerance = 0;

 private:
  struct Request {
    enum class Kind : std::uint8_t { print, save, expect };

    Kind kind;
    std::size_t parameter;
    std::string label;
    std::string value;  // What follows the '='.
    Array expected{};
  };

  static Result<Request> parse(Request::Kind kind, const std::string& text,
                               const KernelInfo& kernel, const Buffers& buffers);
  [[nodiscard]] Result<> compare(const Request& request, const Array& got) const;

  std::vector<std::string> prints_, saves_, expectations_;
  std::vector<Request> requests_;
};

}  // namespace wavekiln::cli
