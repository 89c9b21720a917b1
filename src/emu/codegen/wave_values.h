// A wave's slots and rows, as values in the code. Each is loaded when a segment first reads it, and
// stored only with its last value in that segment.
#pragma once

#include <map>

#include "emu/codegen/dword_pairs.h"
#include "emu/codegen/when_needed.h"
#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// In a RegisterFile.
constexpr std::size_t offset_of_slot(unsigned slot) {
  return offsetof(RegisterFile, slots) + sizeof(u32) * slot;
}
constexpr std::size_t offset_of_row(unsigned row) {
  return offsetof(RegisterFile, rows) + sizeof(Lanes) * row;
}

class SlotValues {
 public:
  // `early` builds the loads.
  SlotValues(Builder& early, llvm::Value* registers) : early_(early), registers_(registers) {}

  // Only these are then taken from `registers`, and the others from the wave.
  void keep_locally(const SlotSet& local, llvm::Value* wave) {
    local_ = local;
    wave_ = wave;
  }

  // Of 32 bits for one slot, and of 64 for two or for a constant.
  llvm::Value* read(Builder& builder, const Operand& operand);
  // The value is cut or extended to fit.
  void write(Builder& builder, Place place, llvm::Value* value);
  // Tells it what the slots have been found to hold.
  void assume(Place place, llvm::Value* constant);
  // For when something else has changed the slots.
  void forget() { loaded_.clear(); }
  // Ends a segment. The next may use what this one wrote, and constants, without loading them.
  void commit(Builder& builder, const Registers& live);

  [[nodiscard]] llvm::Value* registers() const { return registers_; }

 private:
  llvm::Value* address_of(Builder& builder, unsigned slot) const;
  llvm::Value* whole_of(Builder& builder, llvm::Value* low, llvm::Value* high) const;

  Builder& early_;
  llvm::Value* registers_;
  llvm::Value* wave_ = nullptr;
  SlotSet local_;
  std::map<unsigned, llvm::Value*> loaded_;
  std::map<unsigned, llvm::Value*> written_;
  std::map<std::pair<llvm::Value*, llvm::Value*>, llvm::Value*> wholes_;  // By their halves.
};

// The lanes that one round of the loop works on.
struct LaneBatch {
  unsigned size;
  unsigned wave_size;
  llvm::Value* first;   // The number of its first lane.
  llvm::Value* active;  // A vector of bits.
  // Two rows become one value so with AVX-512. Shifts say it more plainly to fit_to_avx2.
  bool pairs_by_shuffling;

  // Whether all its lanes are known to be active.
  [[nodiscard]] bool is_whole() const {
    const auto* known = llvm::dyn_cast<llvm::Constant>(active);
    return known != nullptr && known->isAllOnesValue();
  }
};

class RowValues {
 public:
  RowValues(Builder& body, Inliner& inliner, llvm::Value* registers, LaneBatch batch,
            std::vector<Row> overwritten_inputs)
      : body_(body),
        inliner_(inliner),
        registers_(registers),
        batch_(batch),
        pairs_(inliner, batch.pairs_by_shuffling),
        overwritten_inputs_(std::move(overwritten_inputs)) {}

  // Two rows make one value of 64 bits.
  llvm::Value* read(Place place);
  void write(Place place, llvm::Value* value);
  // Into the active lanes.
  void store(Row row, bool keeps_inactive_lanes);
  // For code that never gives up once it has begun on the rows.
  void drop_kept_inputs();
  // For code that only looks for doubts.
  void drop_all_stores();
  [[nodiscard]] MovableLoads loads() const;

 private:
  llvm::Value* read(Row row);
  llvm::Value* address_at(std::size_t offset);
  llvm::Value* address_of(Row row) { return address_at(offset_of_row(row)); }
  llvm::Value* load(Row row);

  Builder& body_;
  Inliner& inliner_;
  llvm::Value* registers_;
  LaneBatch batch_;
  DwordPairs pairs_;
  std::vector<Row> overwritten_inputs_;
  llvm::DenseMap<unsigned, llvm::Value*> loaded_;
  llvm::DenseMap<unsigned, llvm::Value*> dwords_;
  std::vector<llvm::StoreInst*> kept_inputs_;
  llvm::DenseMap<unsigned, llvm::StoreInst*> stored_;
};

}  // namespace wavekiln::emu::jit
