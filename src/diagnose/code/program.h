// The kernels and functions of a code object, as the static rules see them.
#pragma once

#include <map>
#include <unordered_map>

#include "diagnose/code/graph.h"
#include "formats/object/code_object.h"
#include "formats/object/descriptor.h"

namespace wavekiln::code {

class Program {
 public:
  struct Kernel {
    KernelDescriptor descriptor;
    bool is_wave32;
    Text& text;
    std::vector<Place> entries;
  };

  explicit Program(const CodeObject& object);

  // Whether the rules know the processor's instructions and descriptors.
  static bool can_follow(const CodeObject& object);

  // Nothing if it has no descriptor, or one that does not lead to code.
  std::optional<Kernel> kernel(const KernelMetadata& metadata);
  // Those that are no kernels, in order.
  [[nodiscard]] std::vector<Place> functions_in(const Text& text) const;
  // "'saxpy'+0x54: global_load_dword v4, v[2:3], off".
  [[nodiscard]] std::string describe(Text& text, Place place) const;

 private:
  [[nodiscard]] const Symbol* symbol_named(std::string_view name) const;

  const CodeObject& object_;
  std::unordered_map<std::string_view, const Symbol*> symbols_;
  std::map<std::uint64_t, const Symbol*> functions_;
  std::vector<Text::Extent> extents_;
  std::map<std::pair<const Segment*, bool>, Text> texts_;  // For each wave size.
};

}  // namespace wavekiln::code
