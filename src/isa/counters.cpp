#include "isa/counters.h"

#include <algorithm>

#include "support/bytes.h"
#include "support/text.h"

namespace wavekiln::isa {
namespace {

bool has_store_counter(const Processor& processor) { return processor.major >= 10; }
bool has_split_counters(const Processor& processor) { return processor.major >= 12; }

bool returns_nothing(const Instruction& instruction) {
  const OpcodeInfo& info = instruction.info();
  // The lowest bit of the cache policy asks for the old value, whatever a generation calls it.
  if (info.is_atomic()) return (instruction.bits(Field::cpol) & 1) == 0;
  return info.touch == Touch::store || info.group == Group::write_back;
}

Operation memory_operation(const Instruction& instruction, const Processor& processor) {
  if (has_store_counter(processor) && returns_nothing(instruction)) return {Counter::store};
  return {.writes_lds = instruction.has(loads_to_lds) && instruction.info().touch == Touch::load};
}

Operation lds_operation(const Instruction& instruction) {
  const bool writes = instruction.info().touch > Touch::load && instruction.bits(Field::gds) == 0;
  return {Counter::lds, Unit::lds, true, writes};
}

// GFX11 moved the fields of s_waitcnt. GFX9 and GFX10 keep two more bits of vmcnt at the top.
Wait combined_wait(std::uint32_t bits, const Processor& processor) {
  unsigned loads = bit_field(bits, 0, 4);
  unsigned lds = bit_field(bits, 8, processor.major >= 10 ? 6 : 4);
  if (processor.major >= 11) {
    loads = bit_field(bits, 10, 6);
    lds = bit_field(bits, 4, 6);
  } else if (processor.major >= 9) {
    loads |= bit_field(bits, 14, 2) << 4;
  }
  Wait wait;
  wait[Counter::load] = loads;
  wait[Counter::lds] = lds;
  return wait;
}

constexpr PerCounter<std::string_view> split_names{
    {"loadcnt", "storecnt", "dscnt", "kmcnt", "samplecnt", "bvhcnt", "asynccnt", "tensorcnt"}};
constexpr PerCounter<std::string_view> older_names{{"vmcnt", "vscnt", "lgkmcnt"}};

std::optional<Wait> raw_wait(Opcode opcode, std::uint32_t bits, const Processor& processor) {
  Wait wait;
  const auto for_one = [&](Counter counter) {
    wait[counter] = bits & capacity_of(counter, processor);
    return wait;
  };
  const auto with_lds = [&](Counter counter) {
    wait[counter] = bit_field(bits, 8, 6);
    wait[Counter::lds] = bit_field(bits, 0, 6);
    return wait;
  };

  switch (opcode) {
    case Opcode::s_waitcnt:
      // GFX12 keeps it only as another way to wait for everything.
      if (!has_split_counters(processor)) return combined_wait(bits, processor);
      [[fallthrough]];
    case Opcode::s_wait_idle: wait.values.fill(0); return wait;
    case Opcode::s_waitcnt_vmcnt:
    case Opcode::s_wait_loadcnt: return for_one(Counter::load);
    case Opcode::s_waitcnt_vscnt:
    case Opcode::s_wait_storecnt: return for_one(Counter::store);
    case Opcode::s_waitcnt_lgkmcnt:
    case Opcode::s_wait_dscnt: return for_one(Counter::lds);
    case Opcode::s_wait_kmcnt: return for_one(Counter::scalar);
    case Opcode::s_wait_samplecnt: return for_one(Counter::sample);
    case Opcode::s_wait_bvhcnt: return for_one(Counter::bvh);
    case Opcode::s_wait_asynccnt: return for_one(Counter::copy);
    case Opcode::s_wait_tensorcnt: return for_one(Counter::tensor);
    case Opcode::s_wait_loadcnt_dscnt: return with_lds(Counter::load);
    case Opcode::s_wait_storecnt_dscnt: return with_lds(Counter::store);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Operation> operation_of(const Instruction& instruction, const Processor& processor,
                                      FlatAddress flat) {
  const OpcodeInfo& info = instruction.info();
  const bool is_split = has_split_counters(processor);
  switch (info.unit) {
    case Unit::none: break;
    // Scalar loads that hit in the cache overtake those that miss.
    case Unit::scalar:
      return Operation{is_split ? Counter::scalar : Counter::lds, info.unit, false};
    case Unit::sampler: return Operation{is_split ? Counter::sample : Counter::load, info.unit};
    case Unit::ray_tracer: return Operation{is_split ? Counter::bvh : Counter::load, info.unit};
    case Unit::lds: return lds_operation(instruction);
    case Unit::copier: return Operation{Counter::copy, info.unit, true, info.touch == Touch::load};
    case Unit::tensor:
      return Operation{Counter::tensor, info.unit, true, info.touch == Touch::load};
    case Unit::memory:
      if (info.space == Space::flat && flat == FlatAddress::lds) return lds_operation(instruction);
      return memory_operation(instruction, processor);
  }
  return std::nullopt;
}

std::optional<Wait> wait_of(const Instruction& instruction, const Processor& processor) {
  auto wait = raw_wait(instruction.opcode, instruction.bits(Field::simm16), processor);
  if (!wait) return std::nullopt;
  for (const Counter counter : all_counters) {
    std::optional<std::uint8_t>& remaining = (*wait)[counter];
    if (remaining >= capacity_of(counter, processor)) remaining.reset();
  }
  return wait;
}

unsigned capacity_of(Counter counter, const Processor& processor) {
  switch (counter) {
    case Counter::load: return processor.major >= 9 ? 63 : 15;
    case Counter::store: return has_store_counter(processor) ? 63 : 0;
    case Counter::lds: return processor.major >= 10 ? 63 : 15;
    case Counter::scalar: return has_split_counters(processor) ? 31 : 0;
    case Counter::sample: return has_split_counters(processor) ? 63 : 0;
    case Counter::bvh: return has_split_counters(processor) ? 7 : 0;
    case Counter::copy:
    case Counter::tensor: return processor.has_asynchronous_copies() ? 63 : 0;
  }
  return 0;
}

bool lands_after(const Operation& later, const Operation& pending, const Processor& processor) {
  if (later.unit != pending.unit || !later.is_in_order || !pending.is_in_order) return false;
  // GFX12 counts loads from memory off in order, but writes their registers in any.
  return later.unit == Unit::lds || !has_split_counters(processor);
}

std::string wait_text(Counter counter, unsigned remaining, const Processor& processor) {
  if (has_split_counters(processor))
    return cat("s_wait_", split_names[counter], ' ', hex(remaining));
  if (counter == Counter::store) return cat("s_waitcnt_vscnt null, ", hex(remaining));
  return cat("s_waitcnt ", older_names[counter], '(', remaining, ')');
}

std::vector<std::string> wait_texts(Wait wait, const Processor& processor) {
  std::vector<std::string> texts;
  const std::optional<unsigned> loads = wait[Counter::load];
  if (const std::optional<unsigned> lds = wait[Counter::lds]; loads && lds) {
    texts.push_back(has_split_counters(processor)
                        ? cat("s_wait_loadcnt_dscnt ", hex(*loads << 8 | *lds))
                        : cat("s_waitcnt vmcnt(", *loads, ") lgkmcnt(", *lds, ')'));
    wait[Counter::load] = wait[Counter::lds] = std::nullopt;
  }
  for (const Counter counter : all_counters) {
    if (const auto remaining = wait[counter])
      texts.push_back(wait_text(counter, *remaining, processor));
  }
  return texts;
}

}  // namespace wavekiln::isa
