#include "isa/counters.h"

#include <algorithm>

#include "support/bytes.h"
#include "support/text.h"

namespace wavekiln::isa {
namespace {

using Names = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

bool has_store_counter(const Processor& processor) { return processor.major >= 10; }
bool has_split_counters(const Processor& processor) { return processor.major >= 12; }

// Scalar loads that hit in the cache overtake those that miss.
std::optional<Operation> scalar_operation(std::string_view name, const Processor& processor) {
  if (!starts_with_any(name, {"load_", "buffer_load_", "buffer_store_", "buffer_atomic_", "store_",
                              "scratch_", "atomic_", "dcache_", "memtime", "memrealtime", "sendmsg",
                              "get_waveid", "get_barrier_state"})) {
    return std::nullopt;
  }
  return Operation{has_split_counters(processor) ? Counter::scalar : Counter::lds, Unit::scalar,
                   false};
}

std::optional<Operation> lds_operation(const Instruction& instruction, std::string_view name) {
  if (starts_with_any(name, {"param_load", "direct_load"})) return std::nullopt;
  const bool leaves_lds_alone =
      instruction.bits(Field::gds) != 0 ||
      starts_with_any(name, {"read", "load", "swizzle", "permute", "bpermute", "nop", "gws_"});
  return Operation{Counter::lds, Unit::lds, true, !leaves_lds_alone};
}

Operation image_operation(std::string_view name, const Processor& processor) {
  const bool is_split = has_split_counters(processor);
  if (name.starts_with("bvh")) return {is_split ? Counter::bvh : Counter::load, Unit::ray_tracer};
  if (starts_with_any(name, {"sample", "gather", "get_lod", "msaa"}))
    return {is_split ? Counter::sample : Counter::load, Unit::sampler};
  return {};
}

bool returns_nothing(const Instruction& instruction, std::string_view name) {
  // The lowest bit of the cache policy asks for the old value, whatever a generation calls it.
  if (name.starts_with("atomic")) return (instruction.bits(Field::cpol) & 1) == 0;
  return starts_with_any(name, {"store", "wb"});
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
    {"loadcnt", "storecnt", "dscnt", "kmcnt", "samplecnt", "bvhcnt"}};
constexpr PerCounter<std::string_view> older_names{{"vmcnt", "vscnt", "lgkmcnt"}};

std::optional<Wait> raw_wait(std::string_view name, std::uint32_t bits,
                             const Processor& processor) {
  Wait wait;
  // GFX12 keeps s_waitcnt only as another way to wait for everything.
  if (name == "_idle" || (name == "cnt" && has_split_counters(processor))) {
    wait.values.fill(0);
    return wait;
  }
  if (name == "cnt") return combined_wait(bits, processor);
  name.remove_prefix(name.find('_') + 1);
  if (name == "loadcnt_dscnt" || name == "storecnt_dscnt") {
    wait[name.starts_with("load") ? Counter::load : Counter::store] = bit_field(bits, 8, 6);
    wait[Counter::lds] = bit_field(bits, 0, 6);
    return wait;
  }
  for (const Counter counter : all_counters) {
    if (name != split_names[counter] && name != older_names[counter]) continue;
    wait[counter] = bits & capacity_of(counter, processor);
    return wait;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Operation> operation_of(const Instruction& instruction, const Processor& processor,
                                      FlatAddress flat) {
  const std::string_view kind = instruction.mnemonic.substr(0, instruction.mnemonic.find('_'));
  if (kind == "v" || kind.size() == instruction.mnemonic.size()) return std::nullopt;
  const std::string_view name = instruction.mnemonic.substr(kind.size() + 1);
  if (kind == "s") return scalar_operation(name, processor);
  if (kind == "ds") return lds_operation(instruction, name);
  if (kind == "flat" && flat == FlatAddress::lds)
    return Operation{Counter::lds, Unit::lds, true, !name.starts_with("load")};
  if (!starts_with_any(kind, {"global", "buffer", "flat", "scratch", "tbuffer", "image"}) ||
      starts_with_any(name, {"gl0_inv", "gl1_inv"})) {
    return std::nullopt;
  }
  if (has_store_counter(processor) && returns_nothing(instruction, name))
    return Operation{Counter::store};
  if (kind == "image") return image_operation(name, processor);
  return Operation{.writes_lds = instruction.has(loads_to_lds) && name.starts_with("load")};
}

std::optional<Wait> wait_of(const Instruction& instruction, const Processor& processor) {
  constexpr std::string_view prefix = "s_wait";
  if (!instruction.mnemonic.starts_with(prefix)) return std::nullopt;
  auto wait = raw_wait(instruction.mnemonic.substr(prefix.size()), instruction.bits(Field::simm16),
                       processor);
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

}  // namespace wavekiln::isa
