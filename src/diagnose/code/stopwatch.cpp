#include "diagnose/code/stopwatch.h"

#include <map>

namespace wavekiln::code {
namespace {

int duration_of(const Op& op) {
  if (op.is(kind::nop)) return op.wait_states();
  if (op.is(kind::barrier)) return 8;
  if (op.is(kind::wmma)) return 16;
  const bool is_slow =
      op.is(kind::transcendental | kind::vmem) || op.info().has(isa::Flag::is_wide_multiply);
  if (is_slow) return 4;
  return op.is(kind::lds | kind::permlane) ? 2 : 1;
}

// A wait state is four cycles, but on RDNA one.
int latency_of(isa::Unit unit, const Processor& processor) {
  const int cycles = unit == isa::Unit::lds ? 64 : unit == isa::Unit::scalar ? 256 : 512;
  return processor.major >= 10 ? cycles : cycles / 4;
}

}  // namespace

// Packed arithmetic and dot products cannot run beside a matrix instruction.
int Stopwatch::at(const Op& op) const {
  return op.is(kind::mfma | kind::dot | kind::packed) ? std::max(now_, matrix_is_free_at_) : now_;
}

void Stopwatch::pass(const Op& op) {
  now_ = at(op);
  if (op.is(kind::mfma)) matrix_is_free_at_ = now_ + op.passes;
  now_ += duration_of(op);
}

bool comes_before_result(const Graph& graph, Place load, isa::Unit unit, Place use) {
  const Text& text = graph.text;
  const int latency = latency_of(unit, text.processor());
  struct Path {
    const Block* block;
    Place place;
    Stopwatch watch;
  };
  std::vector<Path> paths{
      {&graph.block_holding(load), load + text[load].words, Stopwatch(text[load])}};
  std::map<BlockIndex, int> soonest;
  while (!paths.empty()) {
    auto [block, place, watch] = paths.back();
    paths.pop_back();
    for (; place < block->end && watch.at(text[place]) < latency; place += text[place].words) {
      if (place == use) return true;
      watch.pass(text[place]);
    }
    if (place < block->end) continue;
    for (const BlockIndex index : block->successors) {
      const Block& next = graph.blocks[index];
      const int time = watch.at(text[next.begin]);
      int& known = soonest.try_emplace(index, latency).first->second;
      if (time >= known) continue;
      known = time;
      paths.push_back({&next, next.begin, watch});
    }
  }
  return false;
}

}  // namespace wavekiln::code
