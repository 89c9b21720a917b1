#include "observe/site.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln::observe {
namespace {

bool cancels(const Site& site) {
  const isa::Operand& first = site.instruction[Field::src0];
  const isa::Operand& second = site.instruction[Field::src1];
  return first.kind == second.kind && first.value == second.value && !site.dpp &&
         site.info.has(isa::Flag::cancels_equal_sources);
}

Flow flow_of_group(isa::Group group) {
  using enum isa::Group;
  switch (group) {
    case scalar_and:
    case scalar_or:
    case scalar_xor: return Flow::logic;
    case permute_lanes: return Flow::shuffles;
    case indexed_move: return Flow::indexes;
    case select: return Flow::selects;
    case swap: return Flow::swaps;
    case move:
    case read_agpr:
    case write_agpr: return Flow::moves;
    case pack: return Flow::packs;
    default: return Flow::computes;
  }
}

Flow flow_of(const Site& site) {
  const Category category = site.info.category;
  switch (site.instruction.opcode) {
    case isa::Opcode::ds_bpermute_b32:
    case isa::Opcode::ds_bpermute_fi_b32: return Flow::pulls;
    case isa::Opcode::ds_swizzle_b32: return Flow::swizzles;
    case isa::Opcode::ds_permute_b32: return Flow::shuffles;
    case isa::Opcode::v_readlane_b32: return Flow::reads_lane;
    case isa::Opcode::v_readfirstlane_b32: return Flow::reads_first_lane;
    case isa::Opcode::v_writelane_b32: return Flow::writes_lane;
    default: break;
  }
  // Its scales come from other lanes, which may have them alone.
  if (site.info.conversion.shares_scales) return Flow::shuffles;
  if (category == Category::matrix) return Flow::multiplies_matrices;
  if (category == Category::branch) return Flow::branches;
  if (site.info.touch != Touch::none) return Flow::addresses;
  return cancels(site) ? Flow::cancels : flow_of_group(site.info.group);
}

std::vector<Site::Word> words_of(const isa::Effects& effects) {
  const auto set_of = [](const isa::RegisterList& list) {
    RegisterSet set;
    for (const Registers& registers : list) {
      for (unsigned number = registers.first; number < registers.end(); ++number) set.add(number);
    }
    set.remove(reg::exec);
    set.remove(reg::exec + 1);
    return set;
  };
  const RegisterSet reads = set_of(effects.reads);
  const RegisterSet writes = set_of(effects.writes);
  std::vector<Site::Word> words;
  for (unsigned index = 0; index < reads.words.size(); ++index) {
    if ((reads.words[index] | writes.words[index]) != 0)
      words.push_back({reads.words[index], writes.words[index], index});
  }
  return words;
}

std::optional<Registers> data_of(const Site& site) {
  const bool is_load = site.info.touch == Touch::load;
  for (const Registers& registers : is_load ? site.effects.writes : site.effects.reads) {
    const Field field = registers.field;
    if (is_load || field == Field::vdata || field == Field::data0 || field == Field::sdata)
      return registers;
  }
  return std::nullopt;
}

isa::RegisterList by_rows(const isa::RegisterList& named, const Grant& grant) {
  isa::RegisterList list;
  for (Registers registers : named) {
    if (registers.first >= reg::first_agpr)
      registers.first = reg::first_vgpr + grant.vgprs + (registers.first - reg::first_agpr);
    list.add(registers);
  }
  return list;
}

isa::Effects by_rows(const isa::Effects& named, const Grant& grant) {
  return {by_rows(named.reads, grant), by_rows(named.writes, grant), named.merges};
}

}  // namespace

std::string Site::name_of(unsigned number) const {
  return isa::register_name(number < first_agpr ? number : reg::first_agpr + number - first_agpr);
}

bool Site::takes_mask() const {
  return info.is_vector_alu() &&
         (info.group == isa::Group::select || info.group == isa::Group::add_with_carry ||
          takes_mask_from_vcc());
}

Site::Site(const isa::Instruction& decoded, u32 at, const KernelTraits& kernel, const CodeMap& code)
    : info(decoded.info()),
      address(at),
      operation(isa::operation_of(decoded, *kernel.processor)),
      flat_lds_operation(isa::operation_of(decoded, *kernel.processor, isa::FlatAddress::lds)),
      wait(isa::wait_of(decoded, *kernel.processor)),
      effects(by_rows(code.effects(at, decoded.banks), kernel.registers)),
      instruction(decoded) {
  if (has_dpp(instruction)) dpp = std::make_unique<DppPattern>(dpp_pattern(instruction));
  if (std::ranges::count(instruction.operands, isa::Operand::Kind::agpr, &isa::Operand::kind) != 0)
    first_agpr = reg::first_vgpr + kernel.registers.vgprs;
  words = words_of(effects);
  flow = flow_of(*this);
  if (info.touch != Touch::none) data = data_of(*this);
}

}  // namespace wavekiln::observe
