// Sets up a captured launch on any device, and compares its results with those of the program.
//
// The memory gets other addresses than it had there, so each word that points into it is changed on
// the way in, and changed back on the way out.
#pragma once

#include "cli/array.h"
#include "observe/capture/capture.h"

namespace wavekiln::cli {

class Replay {
 public:
  // `type` is for the memory whose elements have none. It may be empty.
  static Result<Replay> read(const std::string& folder, const std::string& type);

  [[nodiscard]] const observe::Capture& capture() const { return capture_; }

  // The other calls come after this.
  Result<> allocate(const Device& device, const Module& module);
  [[nodiscard]] std::string arguments() const;
  // Gives the memory what it held before the launch.
  [[nodiscard]] Result<> reset() const;
  // What the memory now holds from where that parameter points. Empty if it points to none.
  [[nodiscard]] Result<std::optional<Array>> buffer_of(const ParameterInfo& parameter) const;
  // Floats may differ by the tolerance.
  [[nodiscard]] Result<> compare(const KernelInfo& kernel, double tolerance) const;

 private:
  struct Move {
    std::uint64_t from, to, size;
    std::size_t number;  // In the capture's memory.
  };
  using Moves = std::vector<Move>;  // In the order of `from`.

  static const Move* find(const Moves& moves, std::uint64_t address);
  static void translate(Bytes& bytes, std::size_t step, const Moves& moves);

  [[nodiscard]] std::optional<Move> target_of(const ParameterInfo& parameter) const;
  [[nodiscard]] const ElementType* type_of(std::size_t number) const;
  [[nodiscard]] Result<Array> contents(std::size_t number) const;
  [[nodiscard]] std::string name_of(const KernelInfo& kernel, std::size_t number) const;

  observe::Capture capture_;
  const ElementType* usual_type_ = nullptr;
  std::vector<Buffer> buffers_;
  Moves inwards_, outwards_;
};

}  // namespace wavekiln::cli
