// What a code object's DWARF says of its functions and lines. Addresses are those of the ELF file.
#pragma once

#include <llvm/DebugInfo/DWARF/DWARFDie.h>

#include <map>
#include <set>

#include "emu/semantics/types.h"
#include "formats/object/code_object.h"

namespace wavekiln::observe {

using namespace emu;

// A function that is under way, which may have been inlined.
struct Frame {
  std::string function;
  SourceLocation location{};
  llvm::DWARFDie die{};
  u32 address = 0;
  // The rest is filled in for a wave's stack. Registers are those of the innermost call only.
  u32 frame_pointer = 0;
  bool has_registers = true;
};

class DebugInfo {
 public:
  explicit DebugInfo(const CodeObject& object);
  ~DebugInfo();

  // The innermost first. There is at least one, and those inlined from the toolchain's headers are
  // left out.
  const std::vector<Frame>& frames_at(u32 address);
  bool starts_statement(u32 address);
  // The variables and parameters that the frame can see, those of the innermost block first.
  [[nodiscard]] std::vector<llvm::DWARFDie> variables_of(const Frame& frame) const;
  // Not valid if there is none.
  [[nodiscard]] llvm::DWARFDie find_global(std::string_view name, bool is_type) const;

  // Where in the function a breakpoint belongs. An empty `file` stands for any.
  std::set<u32> find_line(const Symbol& function, std::string_view file, unsigned line);
  std::set<u32> find_inlined(const Symbol& function, std::string_view name);
  // Where its parameters have reached their places.
  u32 after_prologue(const Symbol& function);

 private:
  struct Dwarf;
  struct Row {
    bool starts_statement = false;
    bool ends_prologue = false;
  };

  const std::map<u32, Row>& rows_of(const Symbol& function);

  const CodeObject& object_;
  std::unique_ptr<Dwarf> dwarf_;
  std::map<u32, std::vector<Frame>> frames_;
  std::map<u64, std::map<u32, Row>> rows_;  // By function.
};

}  // namespace wavekiln::observe
