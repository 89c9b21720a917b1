#include "diagnose/code/setup.h"

#include <llvm/ADT/STLExtras.h>

#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;

// The scalar instructions that write EXEC.
struct ExecWrites {
  std::optional<Place> first_low;     // Of exec_lo alone.
  std::optional<Place> first_saving;  // Of both halves, by s_and_saveexec_b64 or its kin.
  bool has_high = false;

  explicit ExecWrites(const Graph& graph) {
    graph.for_each([&](Place place, const Op& op) {
      if (!op.is(kind::exec_write) || !op.is(kind::salu)) return;
      const bool is_whole = op.info().has(Flag::has_64_bit_operand);
      if (is_whole || op.writes.front().first == reg::exec + 1) {
        has_high = true;
        if (op.info().has(Flag::saves_exec) && !first_saving) first_saving = place;
      } else if (!first_low) {
        first_low = place;
      }
    });
  }
};

Fault other_wave_size(Place place, Severity severity, std::string_view evidence, bool is_wave32) {
  return {.rule = "wave-size",
          .severity = severity,
          .predicate = cat(evidence, ", as code for waves of ", is_wave32 ? 64 : 32,
                           " lanes does, but its descriptor says ", is_wave32 ? 32 : 64),
          .fix = cat("set `.amdhsa_wavefront_size32 ", is_wave32 ? 0 : 1,
                     "` and the metadata's .wavefront_size, or write the code for that size"),
          .place = place,
          .mistake = 1,
          .is_harmful = severity == Severity::error};
}

}  // namespace

void check_wave_size(const Graph& graph, bool is_wave32, Faults& faults) {
  if (!graph.text.processor().has_wave32) return;
  const ExecWrites exec(graph);
  if (is_wave32) {
    if (exec.first_saving && !exec.first_low) {
      faults.push_back(other_wave_size(*exec.first_saving, Severity::warning,
                                       "keeps 64 bits of EXEC", is_wave32));
    }
    return;
  }
  if (exec.first_low && !exec.has_high) {
    faults.push_back(other_wave_size(*exec.first_low, Severity::error,
                                     "sets exec_lo and never exec_hi", is_wave32));
  }
  graph.for_each([&](Place place, const Op& op) {
    if (op.is(kind::dual_issue))
      faults.push_back(other_wave_size(place, Severity::error, "uses dual issue", is_wave32));
  });
}

void check_scratch(const Graph& graph, const KernelDescriptor& descriptor, Faults& faults) {
  // The runtime adds a stack of its own choosing.
  if (descriptor.uses_dynamic_stack() && descriptor.wants_scratch_offset()) return;
  const std::uint32_t bytes = descriptor.wants_scratch_offset() ? descriptor.scratch_bytes : 0;
  graph.for_each([&](Place place, const Op& op) {
    if (op.info().space != Space::scratch || !op.is(kind::vmem)) return;
    const bool is_fixed = op.source(Field::vaddr) == nullptr && op.source(Field::saddr) == nullptr;
    const Registers* data = op.info().touch == Touch::load && !op.writes.empty()
                                ? op.writes.data()
                                : op.source(Field::vdata);
    const std::uint32_t last = op.immediate + (data != nullptr ? 4 * (data->count - 1) : 0);
    if (bytes != 0 && (!is_fixed || last < bytes)) return;
    faults.push_back(
        {.rule = "scratch-overflow",
         .predicate = bytes == 0 ? "accesses scratch, which its descriptor does not ask for"
                                 : cat("accesses scratch at offset ", last,
                                       ", but its descriptor asks for ", count_of(bytes, "byte")),
         .fix = "enable the private segment, and give .amdhsa_private_segment_fixed_size and the "
                "metadata the size that the code uses",
         .place = place,
         .mistake = 1,
         .is_harmful = true});
  });
}

}  // namespace wavekiln::code
