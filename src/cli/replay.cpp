#include "cli/replay.h"

#include <algorithm>

#include "cli/command.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {

using observe::Capture;

Result<Replay> Replay::read(const std::string& folder, const std::string& type) {
  Replay replay;
  replay.usual_type_ = find_element_type(type.empty() ? "u8" : type);
  if (replay.usual_type_ == nullptr)
    return usage_error(cat("--type is ", quote(type)), "use one of --arg's, such as f32 or bf16");
  replay.capture_ = TRY(Capture::read(folder));
  return replay;
}

Result<> Replay::allocate(const Device& device, const Module& module) {
  for (const Capture::Memory& memory : capture_.memory) {
    const std::size_t size = memory.before.size();
    const std::size_t number = buffers_.size();
    const Buffer& buffer = buffers_.emplace_back(
        TRY(memory.variable.empty() ? device.allocate(size) : module.variable(memory.variable)));
    if (buffer.size() != size) {
      return usage_error(cat(quote(memory.variable), " has ", count_of(buffer.size(), "byte"),
                             ", and had ", size, " in the captured program"),
                         "capture the launch again, from a program with this code");
    }
    if (memory.variable.empty()) note_element_type(buffer, type_of(number)->name);
    const auto address = reinterpret_cast<std::uint64_t>(buffer.address());
    inwards_.push_back({memory.address, address, size, number});
    outwards_.push_back({address, memory.address, size, number});
  }
  for (Moves* moves : {&inwards_, &outwards_}) std::ranges::sort(*moves, {}, &Move::from);
  return {};
}

const Replay::Move* Replay::find(const Moves& moves, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(moves, address, {}, &Move::from);
  // A pointer to the end counts too.
  return after != moves.begin() && address - after[-1].from <= after[-1].size ? &after[-1]
                                                                              : nullptr;
}

void Replay::translate(Bytes& bytes, std::size_t step, const Moves& moves) {
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= bytes.size();) {
    const auto address = load<std::uint64_t>(&bytes[at]);
    const Move* move = find(moves, address);
    if (move != nullptr) store(&bytes[at], address - move->from + move->to);
    at += move != nullptr ? sizeof address : step;
  }
}

std::string Replay::arguments() const {
  Bytes block = capture_.arguments;
  translate(block, observe::pointer_step_in_arguments, inwards_);
  return std::string(as_text(block));
}

Result<> Replay::reset() const {
  for (auto buffer = buffers_.begin(); const Capture::Memory& memory : capture_.memory) {
    Bytes bytes = memory.before;
    if (memory.may_hold_pointers()) translate(bytes, observe::pointer_step_in_memory, inwards_);
    TRY(buffer++->write_bytes(bytes));
  }
  return {};
}

const ElementType* Replay::type_of(std::size_t number) const {
  const ElementType* known = find_element_type(capture_.memory[number].type);
  // Bytes and shorts also carry the narrow floats.
  const bool is_sure = known != nullptr && (known->is_float() || known->size > 2);
  return is_sure || (known != nullptr && usual_type_->name == "u8") ? known : usual_type_;
}

Result<Array> Replay::contents(std::size_t number) const {
  Array array{type_of(number), {}, Bytes(buffers_[number].size())};
  TRY(buffers_[number].read_bytes(array.bytes));
  if (capture_.memory[number].may_hold_pointers())
    translate(array.bytes, observe::pointer_step_in_memory, outwards_);
  return array;
}

// Its `from` is where the parameter points.
std::optional<Replay::Move> Replay::target_of(const ParameterInfo& parameter) const {
  if (parameter.size != sizeof(std::uint64_t) ||
      !fits(parameter.offset, parameter.size, capture_.arguments.size())) {
    return std::nullopt;
  }
  const auto address = load<std::uint64_t>(&capture_.arguments[parameter.offset]);
  const Move* whole = find(inwards_, address);
  if (whole == nullptr) return std::nullopt;
  const std::uint64_t offset = address - whole->from;
  return Move{address, whole->to + offset, whole->size - offset, whole->number};
}

Result<std::optional<Array>> Replay::buffer_of(const ParameterInfo& parameter) const {
  const std::optional<Move> target = target_of(parameter);
  if (!target) return std::optional<Array>();
  Array array = TRY(contents(target->number));
  array.bytes.erase(array.bytes.begin(), array.bytes.end() - target->size);
  array.shape = {array.count()};
  array.bytes.resize(array.count() * array.type->size);
  return std::optional(std::move(array));
}

std::string Replay::name_of(const KernelInfo& kernel, std::size_t number) const {
  const std::string& variable = capture_.memory[number].variable;
  if (!variable.empty()) return "variable " + quote(variable);
  for (std::size_t index = 0; const ParameterInfo& parameter : kernel.parameters) {
    if (const auto target = target_of(parameter); target && target->number == number) {
      return cat("the allocation of argument ",
                 parameter.name.empty() ? cat(index) : quote(parameter.name));
    }
    ++index;
  }
  return cat("allocation ", number, " of the capture");
}

Result<> Replay::compare(const KernelInfo& kernel, double tolerance) const {
  for (std::size_t number = 0; number < buffers_.size(); ++number) {
    const Capture::Memory& memory = capture_.memory[number];
    const Bytes& expected = memory.after.empty() ? memory.before : memory.after;
    const Array got = TRY(contents(number));
    if (got.bytes == expected) continue;
    for (std::size_t at = 0; at < expected.size(); at += got.type->size) {
      const std::size_t size = std::min(got.type->size, expected.size() - at);
      if (std::memcmp(&got.bytes[at], &expected[at], size) == 0) continue;
      const ElementType& type = *got.type;
      const bool is_whole = size == type.size;
      if (is_whole && tolerance > 0 && type.is_float() &&
          is_close(type.get(&got.bytes[at]), type.get(&expected[at]), tolerance)) {
        continue;
      }
      return Diagnostic{
          Status::kernel_fault, "wrong-result",
          is_whole ? cat(type.name, " element ", at / size, " of ", name_of(kernel, number), " is ",
                         type.format(&got.bytes[at]), ", but was ", type.format(&expected[at]),
                         " in the captured program")
                   : cat("the last bytes of ", name_of(kernel, number), " differ"),
          "correct the kernel, or allow for rounding with --tolerance and --type"};
    }
  }
  return {};
}

}  // namespace wavekiln::cli
