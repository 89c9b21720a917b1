#include "diagnose/code_rules.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "diagnose/code/hazards.h"
#include "diagnose/code/registers.h"
#include "diagnose/code/waits.h"
#include "diagnose/descriptor_rules.h"
#include "formats/object/names.h"
#include "support/text.h"

namespace wavekiln {
namespace {

using namespace code;

// Firmware that preloads arguments skips the code that would load them.
constexpr unsigned preload_header_bytes = 256;
// For one kernel and rule.
constexpr unsigned most_findings = 10;

struct Launch {
  KernelDescriptor descriptor;
  std::uint64_t entry = 0;
};

class Checker {
 public:
  explicit Checker(const CodeObject& object)
      : object_(object), hazards_(hazards_of(object.target)) {
    for (const Symbol& symbol : object.symbols) {
      if (!symbol.is_defined) continue;
      symbols_.emplace(symbol.name, &symbol);
      if (symbol.is_function) functions_.emplace(symbol.address, &symbol);
      // A function without a size may be a mere label that code runs into.
      if (symbol.is_function && symbol.size != 0) starts_.push_back(symbol.address);
    }
    for (const KernelMetadata& kernel : object.kernels) {
      if (const auto launch = launch_of(kernel)) starts_.push_back(launch->entry);
    }
  }

  void check(const KernelMetadata& kernel) {
    const auto launch = launch_of(kernel);
    Text* text = launch ? text_of(*launch) : nullptr;
    if (!launch || text == nullptr) return;
    std::vector<Place> entries;
    if (const auto entry = text->place_of(launch->entry)) entries.push_back(*entry);
    if (const auto entry = text->place_of(launch->entry + preload_header_bytes);
        entry && launch->descriptor.preloaded_count() != 0 && processor().preloads_arguments()) {
      entries.push_back(*entry);
    }

    Faults faults;
    const Graph graph = follow(*text, entries, faults);
    check_registers(graph, launch->descriptor, object_.target, faults);
    if (graph.has_unseen_call) {
      check_with_guesses(*text, entries, *launch, faults);
    } else {
      check_timing(graph, faults);
    }
    fold(faults);
    for (const Fault& fault : faults) {
      // Several kernels may call one function, but each has a grant of its own.
      const bool is_new =
          reported_.emplace(fault.rule, text->address_of(fault.place), fault.cause).second;
      if (is_new || fault.rule == "register-overflow") report(fault, kernel, *text);
    }
  }

  std::vector<CodeFinding> findings;

 private:
  [[nodiscard]] const Processor& processor() const { return *object_.target.processor; }

  [[nodiscard]] ByteView contents_of(const Segment& segment) const {
    if (!fits(segment.file_offset, segment.file_size, object_.bytes.size())) return {};
    return ByteView(object_.bytes).subspan(segment.file_offset, segment.file_size);
  }

  [[nodiscard]] std::optional<Launch> launch_of(const KernelMetadata& kernel) const {
    const auto symbol = symbols_.find(kernel.symbol);
    if (symbol == symbols_.end()) return std::nullopt;
    const auto descriptor = descriptor_at(object_, symbol->second);
    if (!descriptor) return std::nullopt;
    return Launch{*descriptor, symbol->second->address + descriptor->entry_offset};
  }

  // An entry that is not in code is a fault of the descriptor, and is reported with those.
  Text* text_of(const Launch& launch) {
    const Segment* segment = object_.segment_holding(launch.entry, 4);
    if (segment == nullptr || !segment->is_executable || (launch.entry - segment->address) % 4 != 0)
      return nullptr;
    const bool is_wave32 = processor().has_wave32 && launch.descriptor.is_wave32();
    return &texts_
                .try_emplace({segment, is_wave32}, contents_of(*segment), segment->address, starts_,
                             processor(), is_wave32)
                .first->second;
  }

  void check_timing(const Graph& graph, Faults& faults) const {
    check_waits(graph, faults);
    check_hazards(graph, hazards_, faults);
  }

  // A function's timing is wrong whoever calls it, but its registers matter only if this kernel
  // does.
  void check_with_guesses(Text& text, std::span<const Place> entries, const Launch& launch,
                          Faults& faults) const {
    std::vector<Place> functions;
    for (const auto& [address, function] : functions_) {
      const auto place = text.place_of(address);
      if (place && !symbols_.contains(function->name + ".kd")) functions.push_back(*place);
    }
    Faults unrelated;
    const Graph graph = follow_with_guesses(text, entries, functions, unrelated);
    check_timing(graph, faults);
    if (std::ranges::any_of(faults, [](const Fault& fault) { return fault.needed.has_value(); }))
      return;
    Faults overflows;
    check_registers(graph, launch.descriptor, object_.target, overflows);
    for (Fault& fault : overflows) {
      fault.severity = Severity::warning;
      fault.remark = "the kernel calls through a pointer, which may lead to this function";
      faults.push_back(std::move(fault));
    }
  }

  // Errors come first, so that none is folded into a warning.
  static void fold(Faults& faults) {
    std::ranges::sort(faults, {}, [](const Fault& fault) {
      return std::tie(fault.severity, fault.place, fault.predicate);
    });
    Faults kept;
    std::map<std::string_view, std::vector<std::size_t>> kept_by_rule;
    for (Fault& fault : faults) {
      std::vector<std::size_t>& indices = kept_by_rule[fault.rule];
      if (indices.size() == most_findings) {
        kept[indices.back()].repeats += 1 + fault.repeats;
        continue;
      }
      indices.push_back(kept.size());
      kept.push_back(std::move(fault));
    }
    faults = std::move(kept);
  }

  [[nodiscard]] std::string line_for(Place place, Text& text) const {
    const std::uint64_t address = text.address_of(place);
    const auto after = functions_.upper_bound(address);
    const Symbol* function = after != functions_.begin() ? std::prev(after)->second : nullptr;
    const bool is_inside = function != nullptr &&
                           (function->size == 0 || address - function->address < function->size);
    return cat(is_inside ? cat(quote(function->name), '+', hex(address - function->address))
                         : hex(address),
               ": ", text.print(place));
  }

  void report(const Fault& fault, const KernelMetadata& kernel, Text& text) {
    std::string detail = cat("at ", line_for(fault.place, text));
    std::optional<std::uint64_t> cause;
    if (fault.cause) {
      cause = text.address_of(*fault.cause);
      detail +=
          cat(fault.rule == "bad-branch" ? "\ninto " : "\nafter ", line_for(*fault.cause, text));
    }
    if (!fault.remark.empty()) detail += cat('\n', fault.remark);
    if (fault.repeats != 0) detail += cat("\nand at ", count_of(fault.repeats, "more place"));
    findings.push_back(
        {{.status = Status::kernel_fault,
          .rule = std::string(fault.rule),
          .message = cat("kernel ", quote(demangled(kernel.name)), ' ', fault.predicate),
          .fix = fault.fix,
          .detail = detail,
          .severity = fault.severity},
         kernel.name,
         text.address_of(fault.place),
         cause,
         fault.needed});
  }

  const CodeObject& object_;
  const std::vector<Hazard> hazards_;
  std::unordered_map<std::string_view, const Symbol*> symbols_;
  std::map<std::uint64_t, const Symbol*> functions_;
  std::vector<std::uint64_t> starts_;
  std::map<std::pair<const Segment*, bool>, Text> texts_;  // For each wave size.
  std::set<std::tuple<std::string_view, std::uint64_t, std::optional<Place>>> reported_;
};

}  // namespace

std::vector<CodeFinding> check_code(const CodeObject& object,
                                    std::span<const KernelMetadata* const> kernels) {
  const Processor* processor = object.target.processor;
  if (!object.is_linked || kernels.empty() || processor == nullptr ||
      !processor->has_disassembler() || !processor->has_classic_descriptor()) {
    return {};
  }
  Checker checker(object);
  for (const KernelMetadata* kernel : kernels) checker.check(*kernel);
  return std::move(checker.findings);
}

}  // namespace wavekiln
