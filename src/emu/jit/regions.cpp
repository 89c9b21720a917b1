#include "emu/jit/regions.h"

#include <algorithm>

namespace wavekiln::emu::jit {
namespace {

bool has_enough_work(const RegionPlan& plan) {
  std::size_t on_rows = 0;
  std::size_t on_slots = 0;
  for (const Segment& segment : plan.segments) {
    for (const Operation& operation : segment.operations) {
      if (operation.works_on_rows()) {
        on_rows += std::max<u8>(operation.dst.count, 1);
      } else {
        ++on_slots;
      }
    }
  }
  // With less, a group mostly waits for one operation after another, and a whole wave takes hardly
  // longer than that.
  constexpr std::size_t least = 110;
  // Packing is extra work, and each group repeats the work on slots.
  const std::size_t packed = plan.outline.rows_in.size() + plan.outline.rows_out.size();
  return on_rows + on_slots >= least && on_rows >= 2 * std::max(packed, on_slots);
}

// A narrow group's code needs PEXT and PDEP, which take these hosts hundreds of cycles.
bool has_slow_bit_packing() {
  return __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");
}

}  // namespace

// Groups take other branches than the wave would, and it is by counting those that waves take
// turns. Only atomics could show that in a kernel with no race.
bool Regions::allow(const Liveness& liveness) {
  const bool is_allowed = compiler_.is_tested()
                              ? compiler_.policy() == Policy::narrow && !liveness.by_address.empty()
                              : !liveness.may_have_atomics && !has_slow_bit_packing();
  const std::scoped_lock lock(mutex_);
  if (is_allowed && !graph_) graph_ = std::make_unique<FlowGraph>(blocks_, liveness, lane_count_);
  return is_allowed;
}

Region* Regions::starting_at(const Segment& segment, const Forecast& forecast) {
  if (segment.known == nullptr || (!forecast.has_scattered_lanes() && !compiler_.is_tested()))
    return nullptr;
  const std::scoped_lock lock(mutex_);
  const Node* entry = graph_->at(segment.pc);
  if (const Region* outer = largest_around(entry);
      outer != nullptr && outer->plan().entry() != entry)
    return nullptr;
  const auto [found, is_new] = by_entry_.try_emplace(entry);
  std::unique_ptr<Region>& region = found->second;
  if (!is_new) return region && !region->is_given_up() ? region.get() : nullptr;

  std::optional<RegionPlan> plan = plan_region(*graph_, entry);
  if (!plan || !is_worth_compiling(*plan)) return nullptr;
  plan->outline.packed_lanes = vector_lanes_of(compiler_.simd());
  region = std::make_unique<Region>(compiler_, std::move(*plan));
  for (const Node* node : region->plan().area.inside) around_.emplace(node, region.get());
  if (inspect_) inspect_(region->plan().area);
  return region.get();
}

void Regions::vote(const Segment& segment, Commission& commission) {
  const std::scoped_lock lock(mutex_);
  if (commission.answer() != Commission::Answer::not_cached) return;
  const Effort effort = commission.vote();
  Region* outer = around_.empty() ? nullptr : largest_around(graph_->at(segment.pc));
  Commission* wider = outer != nullptr ? outer->commission() : nullptr;
  if (wider == nullptr || wider == &commission || wider->code() != nullptr) {
    commission.order(effort);
  } else if (effort == Effort::generate && wider->answer() == Commission::Answer::not_cached) {
    wider->order(effort);
  }
}

Region* Regions::largest_around(const Node* node) {
  Region* largest = nullptr;
  for (auto [at, end] = around_.equal_range(node); at != end; ++at) {
    Region* region = at->second;
    if (!region->is_given_up() &&
        (largest == nullptr || region->plan().size() > largest->plan().size()))
      largest = region;
  }
  return largest;
}

bool Regions::is_worth_compiling(const RegionPlan& plan) const {
  if (compiler_.is_tested()) return std::ranges::any_of(plan.area.inside, &Node::works_on_rows);
  // Most of it would be compiled a second time.
  const auto repeats = [&](const Node* node) {
    const auto inner = by_entry_.find(node);
    return inner != by_entry_.end() && inner->second && inner->second->is_ordered() &&
           2 * inner->second->plan().size() > plan.size();
  };
  return has_enough_work(plan) && std::ranges::none_of(plan.area.inside, repeats);
}

}  // namespace wavekiln::emu::jit
