#pragma once

#include <array>
#include <optional>
#include <set>

#include "cli/array.h"
#include "observe/cause/data_flow.h"
#include "wavekiln/result.h"

namespace wavekiln::cli {

struct RecordedRun {
  std::string name;
  std::string folder;
};

struct RunDifference {
  struct Element {
    std::string buffer;
    std::string argument;
    std::string type;  // Empty if it is not known, and then taken to be 4 bytes wide.
    std::uint64_t index = 0;
    std::uint64_t byte_offset = 0;
    std::array<std::string, 2> values;
    std::uint64_t count = 0;  // Of the buffer's elements that this launch made differ.
    std::uint64_t size = 0;
    std::array<std::uint64_t, 2> bits{};
  };

  std::uint64_t launch = 0;  // From 1.
  Diagnostic diagnostic;
  std::optional<Element> element{};
  // What to ask of each program, if the cause can be looked for in the launch.
  std::optional<std::array<observe::FlowRequest, 2>> requests{};
};

struct RunComparison {
  std::uint64_t launches = 0;       // That agree.
  std::set<std::string> kernels{};  // That those ran.
  std::optional<RunDifference> difference{};
};

// `type` is for the buffers that have none of their own, and may be null.
Result<RunComparison> compare_runs(const std::array<RecordedRun, 2>& runs, const ElementType* type,
                                   double tolerance);

}  // namespace wavekiln::cli
