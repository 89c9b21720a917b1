#include "checkers/site.h"

#include <algorithm>

#include "support/text.h"

namespace wavekiln::checkers {
namespace {

using Names = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view mnemonic, Names starts) {
  return std::ranges::any_of(starts, [&](auto start) { return mnemonic.starts_with(start); });
}

bool mentions_any(const Site& site, Names parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return site.mentions(part); });
}

Category category_of(const isa::Instruction& instruction) {
  const auto is = [&](Names starts) { return starts_with_any(instruction.mnemonic, starts); };
  if (is({"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"})) return Category::matrix;
  if (is({"v_"})) return Category::vector;
  if (is({"ds_"})) return Category::lds;
  if (!is({"s_"})) return Category::memory;
  if (instruction.has(Field::sbase)) return Category::scalar_memory;
  if (is({"s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call"})) return Category::branch;
  if (is({"s_wait", "s_nop", "s_delay", "s_barrier", "s_endpgm", "s_clause", "s_sleep", "s_sendmsg",
          "s_setprio"})) {
    return Category::other;
  }
  return Category::scalar;
}

Touch touch_of(const Site& site) {
  if (site.category < Category::memory || site.category > Category::lds) return Touch::none;
  if (mentions_any(site, {"cmpswap", "cmpst"})) return Touch::compare_and_swap;
  if (mentions_any(site, {"xchg", "_swap"})) return Touch::exchange;
  if (mentions_any(site, {"_load", "_read"})) return Touch::load;
  if (mentions_any(site, {"_store", "_write"})) return Touch::store;
  return Touch::update;
}

std::optional<Logic> logic_of(std::string_view mnemonic) {
  using enum Logic::Kind;
  static constexpr std::pair<std::string_view, Logic> table[] = {
      {"s_and_not0_", {conjunction, true}},
      {"s_and_not1_", {conjunction, false, true}},
      {"s_andn1_", {conjunction, true}},
      {"s_andn2_", {conjunction, false, true}},
      {"s_and_", {conjunction}},
      {"s_nand_", {conjunction, false, false, true}},
      {"s_or_not0_", {disjunction, true}},
      {"s_or_not1_", {disjunction, false, true}},
      {"s_orn1_", {disjunction, true}},
      {"s_orn2_", {disjunction, false, true}},
      {"s_or_", {disjunction}},
      {"s_nor_", {disjunction, false, false, true}},
      {"s_xor_", {difference}},
      {"s_xnor_", {difference, false, false, true}},
  };
  for (const auto& [start, logic] : table) {
    if (mnemonic.starts_with(start)) return logic;
  }
  return std::nullopt;
}

bool cancels(const Site& site) {
  const isa::Operand& first = site.instruction[Field::src0];
  const isa::Operand& second = site.instruction[Field::src1];
  return first.kind == second.kind && first.value == second.value && !site.dpp &&
         starts_with_any(site.instruction.mnemonic,
                         {"v_xor_b", "s_xor_b", "v_sub_u", "v_sub_nc_", "s_sub_u", "s_sub_i"});
}

Flow flow_of(const Site& site) {
  const auto is = [&](Names starts) { return starts_with_any(site.instruction.mnemonic, starts); };
  if (site.category == Category::matrix) return Flow::multiplies_matrices;
  if (site.category == Category::branch) return Flow::branches;
  if (is({"ds_bpermute"})) return Flow::pulls;
  if (is({"ds_swizzle"})) return Flow::swizzles;
  if (is({"ds_permute", "v_permlane"})) return Flow::shuffles;
  if (site.touch != Touch::none) return Flow::addresses;
  if (cancels(site)) return Flow::cancels;
  if (logic_of(site.instruction.mnemonic)) return Flow::logic;
  if (is({"v_readlane"})) return Flow::reads_lane;
  if (is({"v_readfirstlane"})) return Flow::reads_first_lane;
  if (is({"v_writelane"})) return Flow::writes_lane;
  if (is({"v_movrel", "s_movrel", "v_swaprel"})) return Flow::indexes;
  if (is({"v_cndmask", "s_cselect"})) return Flow::selects;
  if (is({"v_swap"})) return Flow::swaps;
  if (is({"v_mov_", "s_mov_", "s_not_", "v_accvgpr_", "v_pk_mov_"})) return Flow::moves;
  if (is({"v_perm_", "v_pack_", "s_pack_", "v_bfi_", "v_alignb", "v_cvt_pk", "v_and_or_",
          "v_lshl_or_"})) {
    return Flow::packs;
  }
  return Flow::computes;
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
  const bool is_load = site.touch == Touch::load;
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

isa::Effects effects_of(const Emitter& emitter) {
  const isa::Effects named = emitter.code().effects(emitter.address());
  return {by_rows(named.reads, emitter.registers()), by_rows(named.writes, emitter.registers()),
          named.merges};
}

}  // namespace

std::string Site::name_of(unsigned number) const {
  return isa::register_name(number < first_agpr ? number : reg::first_agpr + number - first_agpr);
}

Site::Site(const Emitter& emitter)
    : address(emitter.address()),
      operation(isa::operation_of(emitter.instruction(), emitter.processor())),
      flat_lds_operation(
          isa::operation_of(emitter.instruction(), emitter.processor(), isa::FlatAddress::lds)),
      wait(isa::wait_of(emitter.instruction(), emitter.processor())),
      effects(effects_of(emitter)),
      instruction(emitter.instruction()) {
  if (has_dpp(emitter)) dpp = std::make_unique<DppPattern>(dpp_pattern(emitter));
  if (std::ranges::count(instruction.operands, isa::Operand::Kind::agpr, &isa::Operand::kind) != 0)
    first_agpr = reg::first_vgpr + emitter.registers().vgprs;
  words = words_of(effects);
  category = category_of(instruction);
  touch = touch_of(*this);
  flow = flow_of(*this);
  logic = logic_of(instruction.mnemonic).value_or(Logic());
  is_flat = instruction.mnemonic.starts_with("flat_");
  takes_mask = category == Category::vector &&
               mentions_any(*this, {"cndmask", "v_addc", "v_subb", "_ci_", "div_fmas"});
  is_packed_pair = instruction.mnemonic.starts_with("v_pk_") && mentions_any(*this, {"32"});
  if (touch != Touch::none) data = data_of(*this);
}

}  // namespace wavekiln::checkers
