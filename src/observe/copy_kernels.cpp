#include "observe/copy_kernels.h"

#include "observe/footprint.h"

namespace wavekiln::observe {
namespace {

void mark_stores(Wave& wave, const Step& step) {
  const auto& allocations = step.data_as<Allocations>();
  Allocations::Pointer target;
  Footprint footprint(wave, step.bytes != 0 ? step.bytes : wave.access.element_bytes,
                      /*is_scalar=*/false);
  footprint.is_range_checked = true;
  footprint.for_each_piece([&](const Piece& piece) {
    if (!target || !target->holds(piece.address, 1)) target = allocations.around(piece.address);
    if (target && target->shadow.size() != 0 && target->holds(piece.address, piece.size))
      std::fill_n(target->shadow_at(piece.address), piece.size, written);
  });
}

struct Unwatched final : GroupObserver {
  void start(const GroupId& /*id*/) override {}
  void explain(Diagnostic& /*report*/, const Fault& /*fault*/, const Wave& /*wave*/) override {}
};

class StoreMarker final : public KernelObserver {
 public:
  explicit StoreMarker(Allocations& allocations) : allocations_(allocations) {}

  void add_probes(Block& block, const CodeMap& /*code*/) override {
    for (Lowered& lowered : block.instructions) {
      for (auto op = lowered.ops.begin(); op != lowered.ops.end(); ++op) {
        if (!op->is(OpKind::locate) || !op->is_store) continue;
        op = lowered.ops.insert(op + 1, applying(plain<mark_stores, {OpKind::probe, state::access}>,
                                                 {.bytes = op->bytes, .data = &allocations_}));
      }
    }
  }

  void note_launch(const Launch& /*launch*/) override {}

  std::unique_ptr<GroupObserver> observe(const Launch& /*launch*/,
                                         std::span<Wave> /*waves*/) override {
    return std::make_unique<Unwatched>();
  }

 private:
  Allocations& allocations_;
};

}  // namespace

std::unique_ptr<KernelObserver> mark_stores_only(Allocations& allocations) {
  return std::make_unique<StoreMarker>(allocations);
}

}  // namespace wavekiln::observe
