// What some workgroups of one launch did: each instruction that they ran, the values that it read
// and wrote, and which instruction each value came from. `compare` records one for each program.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "emu/dispatch/observer.h"
#include "support/bytes.h"

namespace wavekiln::observe {

using namespace emu;

struct DataFlow {
  using Index = u32;  // Of an execution.
  static constexpr Index nothing = UINT32_MAX;

  struct Code {
    std::string text;
    SourceLocation location;
    u64 opcode = 0;
    u64 form = 0;  // A hash of all but its registers.
    u64 first_agpr = 0;
  };

  // One dword of one operand. If its lanes come from several instructions, it is listed for each.
  struct Operand {
    enum class Role : u8 { input, mask, memory, address, output, decision };

    u64 value;  // A hash of the lanes that count.
    Index producer = nothing;
    u16 number = 0;  // Of the register.
    u8 position = 0;
    Role role{};

    [[nodiscard]] bool is_read() const { return role <= Role::memory; }
  };

  struct Execution {
    u32 code;
    u32 wave;  // In `waves`.
    u32 first_operand;
    u32 operand_count;
  };

  struct WaveName {
    u64 group_number;
    GroupId group;
    u32 number;
  };

  struct Row {
    u64 hash;
    LaneMask lanes;  // None for a scalar, which is in lane 0.
    std::array<u32, row_lanes> values;
  };

  std::vector<Code> codes;
  std::vector<WaveName> waves;
  std::vector<Execution> executions;
  std::vector<Operand> operands;
  std::vector<Row> rows;
  // Those that stored the wrong element, or the one that faulted.
  std::vector<Index> ends;
  u64 is_cut = 0;  // It had grown too large.

  [[nodiscard]] std::span<const Operand> operands_of(Index index) const {
    return std::span(operands).subspan(executions[index].first_operand,
                                       executions[index].operand_count);
  }
  [[nodiscard]] const Code& code_of(Index index) const { return codes[executions[index].code]; }

  [[nodiscard]] Bytes encode() const;
  static std::optional<DataFlow> decode(ByteView bytes);
};

inline u64 mixed(u64 hash, u64 value) {
  hash = (hash ^ value) * 0x9e37'79b9'7f4a'7c15 + 1;
  return hash ^ hash >> 29;
}

// What `compare` asks a second run for.
struct FlowRequest {
  u64 launch = 0;
  // The wrong element, and the bits that it must end with. With no size, nothing is asked of it.
  u64 address = 0;
  u64 size = 0;
  u64 bits = 0;
  std::vector<u64> groups{};  // If empty, those that store the element or that fault.
  std::string kernel{};

  [[nodiscard]] std::string to_string() const;
  static std::optional<FlowRequest> parse(std::string_view text);
};

inline std::string flow_path(const std::string& folder) { return folder + "/flow"; }

}  // namespace wavekiln::observe
