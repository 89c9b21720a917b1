#include "diagnose/code_rules.h"

#include <algorithm>
#include <set>

#include "diagnose/code/blind_spots.h"
#include "diagnose/code/errata.h"
#include "diagnose/code/expert_mode.h"
#include "diagnose/code/folding.h"
#include "diagnose/code/hazards.h"
#include "diagnose/code/inputs.h"
#include "diagnose/code/program.h"
#include "diagnose/code/registers.h"
#include "diagnose/code/setup.h"
#include "diagnose/code/sgpr_hazards.h"
#include "diagnose/code/waits.h"
#include "formats/object/names.h"
#include "support/known_findings.h"
#include "support/text.h"

namespace wavekiln {
namespace {

using namespace code;

class Checker {
 public:
  Checker(const CodeObject& object, TakeOccurrence take)
      : object_(object), program_(object), hazards_(hazards_of(object.target)), take_(take) {}

  void check(const KernelMetadata& metadata) {
    const auto kernel = program_.kernel(metadata);
    if (!kernel) return;
    Faults faults = faults_in(*kernel, metadata);
    // Several kernels may call one function, but each has a descriptor of its own.
    const auto key_of = [&](const Fault& fault) {
      return std::tuple(fault.rule, kernel->text.address_of(fault.place), fault.cause);
    };
    std::erase_if(faults, [&](const Fault& fault) { return seen_.contains(key_of(fault)); });
    for (const Fault& fault : faults) {
      if (!fault.needed && fault.rule != "scratch-overflow" && fault.rule != "wave-size")
        seen_.insert(key_of(fault));
    }
    if (take_) {
      std::ranges::sort(faults, {}, &Fault::place);
      std::erase_if(faults,
                    [&](const Fault& fault) { return take_({metadata, fault, kernel->text}); });
    }
    for (const Folded& folded : fold(std::move(faults))) {
      Finding& finding =
          findings.emplace_back(finding_for({metadata, folded.front(), kernel->text}));
      for (const Fault& fault : folded) {
        ++finding.fingerprints[Occurrence{metadata, fault, kernel->text}.fingerprint()];
        finding.breaks_rule |= fault.breaks_rule;
      }
    }
  }

  Findings findings;

 private:
  Faults faults_in(const Program::Kernel& kernel, const KernelMetadata& metadata) const {
    Faults faults;
    const Graph graph = follow(kernel.text, kernel.entries, faults);
    check_registers(graph, kernel.descriptor, object_.target, faults);
    check_inputs(graph, kernel.descriptor, metadata.kernarg_bytes, faults);
    check_scratch(graph, kernel.descriptor, faults);
    check_wave_size(graph, kernel.is_wave32, faults);
    graph.has_unseen_call ? check_with_guesses(kernel, faults)
                          : check_timing(graph, kernel, faults);
    return faults;
  }

  void check_timing(const Graph& graph, const Program::Kernel& kernel, Faults& faults) const {
    check_waits(graph, faults);
    check_hazards(graph, hazards_, faults);
    check_sgpr_hazards(graph, kernel.is_wave32, faults);
    check_expert_mode(graph, faults);
    check_errata(graph, granted_by(kernel.descriptor, graph.text.processor()), kernel.is_wave32,
                 faults);
    note_blind_spots(graph, faults);
  }

  // A function's timing is wrong whoever calls it, but its registers matter only if this kernel
  // does.
  void check_with_guesses(const Program::Kernel& kernel, Faults& faults) const {
    Faults unrelated;
    const Graph graph = follow_with_guesses(kernel.text, kernel.entries,
                                            program_.functions_in(kernel.text), unrelated);
    check_timing(graph, kernel, faults);
    if (std::ranges::any_of(faults, [](const Fault& fault) { return fault.needed.has_value(); }))
      return;
    Faults overflows;
    check_registers(graph, kernel.descriptor, object_.target, overflows);
    for (Fault& fault : overflows) {
      fault.severity = Severity::warning;
      fault.remark = "the kernel calls through a pointer, which may lead to this function";
      faults.push_back(std::move(fault));
    }
  }

  [[nodiscard]] Finding finding_for(const Occurrence& occurrence) const {
    const auto& [kernel, fault, text] = occurrence;
    std::string detail = cat("at ", program_.describe(text, fault.place));
    if (fault.cause)
      detail += cat(fault.rule == "bad-branch" ? "\ninto " : "\nafter ",
                    program_.describe(text, *fault.cause));
    if (!fault.remark.empty()) detail += cat('\n', fault.remark);
    if (fault.repeats != 0) detail += cat("\nand at ", count_of(fault.repeats, "more place"));
    return {.diagnostic = {.status = Status::kernel_fault,
                           .rule = std::string(fault.rule),
                           .message =
                               cat("kernel ", quote(demangled(kernel.name)), ' ', fault.predicate),
                           .fix = fault.fix,
                           .detail = detail,
                           .severity = fault.severity},
            .kernel = kernel.name,
            .address = occurrence.address(),
            .cause_address = occurrence.cause_address(),
            .needed = fault.needed};
  }

  const CodeObject& object_;
  Program program_;
  const std::vector<Hazard> hazards_;
  TakeOccurrence take_;
  std::set<std::tuple<std::string_view, std::uint64_t, std::optional<Place>>> seen_;
};

// A branch's distance changes when code moves.
std::string_view lasting_bytes(const Op& op) {
  const std::string_view bytes = as_text({op.bytes, op.words * std::size_t{4}});
  return op.is(kind::branch) && op.words == 1 ? bytes.substr(2) : bytes;
}

}  // namespace

std::string Occurrence::fingerprint() const {
  return finding_fingerprint(
      cat(lasting_bytes(text[fault.place]), fault.cause ? lasting_bytes(text[*fault.cause]) : "",
          static_cast<int>(fault.severity), fault.needed ? fault.predicate : ""));
}

Findings check_code(const CodeObject& object, std::span<const KernelMetadata* const> kernels,
                    TakeOccurrence take) {
  if (!object.is_linked || kernels.empty() || object.target.processor == nullptr) return {};
  if (!Program::can_follow(object)) {
    return {{{.rule = "not-analysed",
              .message = cat("the instructions in ", object.name,
                             " are not checked, since there are no rules for ",
                             object.target.processor->name),
              .fix = "check its waits and hazards by hand",
              .severity = Severity::warning}}};
  }
  Checker checker(object, take);
  for (const KernelMetadata* kernel : kernels) checker.check(*kernel);
  return std::move(checker.findings);
}

}  // namespace wavekiln
