#pragma once

#include <memory>
#include <optional>
#include <string>

#include "formats/target/processor.h"
#include "isa/instruction.h"
#include "support/bytes.h"

namespace wavekiln::isa {

struct MachineCode;

// The features with which LLVM leaves out no bit that an instruction has.
std::string exact_features(const Processor& processor, bool is_wave32);

// LLVM's disassembler for one processor. Safe on any bytes, but not from several threads.
class Decoder {
 public:
  explicit Decoder(const Processor& processor, std::string_view features = "");
  ~Decoder();

  // The instruction at the start of `code`, if there is a valid one.
  std::optional<Instruction> decode(ByteView code);
  // Its assembly text, or its first word as a .long.
  std::string print(ByteView code);
  // The text of the one that decode() gave last.
  std::string print_last();

  [[nodiscard]] const Processor& processor() const { return processor_; }
  MachineCode& machine_code() { return *llvm_; }

 private:
  const Processor& processor_;
  std::unique_ptr<MachineCode> llvm_;
};

}  // namespace wavekiln::isa
