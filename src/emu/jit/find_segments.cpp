#include "emu/jit/find_segments.h"

#include <algorithm>

#include "emu/jit/chains.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

constexpr Progressions no_progressions{};

Form form_of(const MicroOp& op) { return op.primitive->fusion.form; }

// Such code has all the lanes in one batch, and keeps their rows in the host's registers, where no
// lane can be picked by its number. In a longer loop, going round costs little anyway.
bool suits_a_whole_loop(const Segment& segment) {
  return segment.operations.size() <= most_in_one_batch &&
         std::ranges::none_of(segment.operations, [](const Operation& operation) {
           return operation.has_locator() || operation.form == Form::read_lane ||
                  operation.form == Form::pull;
         });
}

class Cutter {
 public:
  Cutter(Block& block, const Progressions& on_entry)
      : block_(block), known_(&on_entry), converter_(block.kernel.lane_count()) {}

  void run(Regions& regions) {
    for (Lowered& lowered : block_.instructions) {
      for (Unit rest = lowered.ops; !rest.empty();) {
        const bool stands_alone =
            form_of(rest[0]) == Form::spread || form_of(rest[0]) == Form::pause;
        const Unit unit = stands_alone ? rest.first(1) : rest;
        add(lowered, unit);
        rest = rest.subspan(unit.size());
        follow_progressions_past(unit.back());
      }
    }
    finish();
    if (segments_.empty()) return;
    ++segments_.front().outline.step_count;
    for (Segment& later : std::span(segments_).subspan(1)) ++later.first_step;
    const auto* chains = block_.data.keep(
        std::make_shared<Chains>(regions, block_.kernel.lane_count(), std::move(segments_)));
    first_->ops.insert(first_->ops.begin() + first_op_,
                       applying(Chains::watch, {.data = chains->get()}));
  }

 private:
  void add(Lowered& lowered, Unit unit) {
    const auto step_count = static_cast<u32>(
        std::ranges::count_if(unit, [](const MicroOp& op) { return !op.is(OpKind::label); }));
    const bool is_wanted = converter_.convert(lowered, unit);
    const auto extend = [&] { return segment_.extend(converter_.operations(), dependences_); };
    if (!is_wanted || !extend()) {
      finish();
      if (!is_wanted || !extend()) {
        next_step_ += first_ != nullptr ? step_count : 0;
        return finish();
      }
    }
    if (first_ == nullptr) {
      first_ = &lowered;
      first_op_ = unit.data() - lowered.ops.data();
    }
    if (segment_.outline.step_count == 0) {
      segment_.address = lowered.address;
      segment_.pc = lowered.pc;
      if (lowered.instruction && unit.data() == lowered.ops.data() && known_ != nullptr)
        segment_.known = known_->known == 0 ? &no_progressions : block_.data.keep(*known_);
    }
    next_step_ += step_count;
    segment_.outline.step_count += step_count;
    const bool ends_instruction = &unit.back() == &lowered.ops.back();
    segment_.end = {lowered.address, ends_instruction && !unit.back().is(OpKind::branch)};
    if (form_of(unit.back()) == Form::branch) finish_with(unit.back());
  }

  // Only branches say what is known. Once there are no progressions, it stays so.
  void follow_progressions_past(const MicroOp& op) {
    if (op.is(OpKind::branch)) {
      known_ = op.data != nullptr ? static_cast<const Progressions*>(op.data) : &no_progressions;
    } else if (known_ != nullptr && known_->known != 0) {
      known_ = nullptr;
    }
  }

  void finish_with(const MicroOp& branch) {
    Outline& outline = segment_.outline;
    outline.ends_with_branch = true;
    outline.tested = branch.src[0];
    outline.branches_if_set = branch.primitive->fusion.detail != 0;
    outline.is_loop = segments_.empty() && suits_a_whole_loop(segment_) &&
                      branch.scalar[0].constant == block_.instructions.front().pc;
    outline.has_one_batch = outline.is_loop;
    finish();
  }

  void finish() {
    segment_.first_step = next_step_ - segment_.outline.step_count;
    if (segment_.outline.step_count > 0) segments_.push_back(std::move(segment_));
    segment_ = {};
    dependences_ = {};
  }

  Block& block_;
  const Progressions* known_;  // Null where nothing says.
  // Where the first segment begins. Steps are counted from there.
  Lowered* first_ = nullptr;
  std::ptrdiff_t first_op_ = 0;
  u32 next_step_ = 0;

  std::vector<Segment> segments_;
  Segment segment_;
  Dependences dependences_;
  Converter converter_;
};

}  // namespace

void find_segments(Block& block, const Progressions& on_entry, Regions& regions) {
  Cutter(block, on_entry).run(regions);
}

}  // namespace wavekiln::emu::jit
