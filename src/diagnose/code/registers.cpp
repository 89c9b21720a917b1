#include "diagnose/code/registers.h"

#include "formats/object/register_grant.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;

// LLVM decodes v[255:256], whose last register most processors cannot name.
Registers within_its_file(Registers registers, const Processor& processor) {
  const unsigned end = registers.first < reg::first_agpr
                           ? reg::first_vgpr + processor.addressable_vgprs()
                           : reg::count;
  registers.count = std::min(registers.end(), end) - registers.first;
  return registers;
}

void for_each_named(const Graph& graph, auto visit) {
  const Processor& processor = graph.text.processor();
  graph.for_each([&](Place place, const Op& op) {
    for (const Registers& registers : op.writes)
      visit(place, within_its_file(registers, processor));
    for (const Registers& registers : op.reads) visit(place, within_its_file(registers, processor));
  });
}

// The registers that the code has as operands.
class Named {
 public:
  explicit Named(const Graph& graph) {
    for_each_named(graph, [&](Place, const Registers& registers) {
      is_end_[registers.end()] = true;
      std::fill_n(&is_named_[registers.first], registers.count, true);
    });
  }

  // Whether one register is named both as a VGPR and as an AGPR, if a0 is that VGPR.
  [[nodiscard]] bool shares_registers(unsigned a0) const {
    for (unsigned vgpr = a0; vgpr < reg::count - reg::first_agpr; ++vgpr) {
      if (is_named_[reg::first_vgpr + vgpr] && is_named_[reg::first_agpr + vgpr - a0]) return true;
    }
    return false;
  }

  // How many registers from `first` on it takes to hold those that are named before `end`.
  [[nodiscard]] unsigned count(unsigned first, unsigned end) const {
    while (end > first && !is_end_[end]) --end;
    return end - first;
  }

 private:
  std::array<bool, reg::count + 1> is_end_{};
  std::array<bool, reg::count> is_named_{};
};

struct File {
  std::string_view noun;
  unsigned first = 0;
  unsigned end = 0;
  unsigned granted = 0;
  unsigned reserved = 0;  // At the top of the grant.
};

std::string directives_for(const File& file, const RegisterCounts& used,
                           const Processor& processor) {
  if (file.first == 0) return cat("`.amdhsa_next_free_sgpr ", used.sgprs, '`');
  std::string total = cat("`.amdhsa_next_free_vgpr ", used.vector_total(processor), '`');
  if (!processor.has_unified_registers()) return total;
  return cat(total, " and `.amdhsa_accum_offset ", align_up(std::max(used.vgprs, 1U), 4), '`');
}

Fault blame(const Graph& graph, const File& file, const std::string& directives) {
  Fault fault{.rule = "register-overflow",
              .fix = cat("use a lower register, or set ", directives, " in the descriptor")};
  std::optional<Place> last;
  for_each_named(graph, [&](Place place, const Registers& registers) {
    if (registers.first < file.first || registers.end() > file.end || place == last ||
        registers.end() - file.first + file.reserved <= file.granted) {
      return;
    }
    if (std::exchange(last, place)) {
      ++fault.repeats;
      return;
    }
    fault.place = place;
    fault.predicate =
        cat("uses ", register_name(registers.end() - 1), ", but its descriptor grants ",
            count_of(file.granted, file.noun),
            file.reserved == 0 ? "" : cat(", of which VCC and its like take ", file.reserved));
  });
  return fault;
}

}  // namespace

void check_registers(const Graph& graph, const KernelDescriptor& descriptor, const TargetId& target,
                     Faults& faults) {
  const Processor& processor = *target.processor;
  const Named named(graph);
  RegisterCounts granted = granted_by(descriptor, processor);
  const RegisterCounts used{named.count(reg::first_vgpr, reg::first_agpr),
                            named.count(reg::first_agpr, reg::count),
                            named.count(0, reg::flat_scratch)};
  // GFX9 hands SGPRs out sixteen at a time.
  if (processor.major == 9) granted.sgprs = align_up(granted.sgprs, 16);
  // In one file, the VGPRs go on into the AGPRs. That is a mistake only in code that names both.
  if (processor.has_unified_registers() && !named.shares_registers(granted.vgprs))
    granted.vgprs += granted.agprs;
  const unsigned special = special_sgprs(
      processor, named.count(reg::vcc, reg::vcc + 2) != 0, target.xnack == Setting::on,
      named.count(reg::flat_scratch, reg::flat_scratch + 2) != 0);
  for (const File& file : {File{"VGPR", reg::first_vgpr, reg::first_agpr, granted.vgprs},
                           File{"AGPR", reg::first_agpr, reg::count, granted.agprs},
                           File{"SGPR", 0, reg::flat_scratch, granted.sgprs, special}}) {
    const unsigned count = named.count(file.first, file.end);
    if (count == 0 || count + file.reserved <= file.granted) continue;
    faults.push_back(blame(graph, file, directives_for(file, used, processor)));
    faults.back().needed = {used.vgprs, used.agprs, used.sgprs + special};
  }
}

}  // namespace wavekiln::code
