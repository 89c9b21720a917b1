#include "emu/codegen/wave_values.h"

namespace wavekiln::emu::jit {

using namespace llvm;

Value* SlotValues::address_of(Builder& builder, unsigned slot) const {
  Value* file = wave_ == nullptr || local_[slot] ? registers_ : wave_;
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), file, offset_of_slot(slot));
}

Value* SlotValues::read(Builder& builder, const Operand& operand) {
  const auto dword = [&](unsigned slot) -> Value* {
    if (slot == slot::zero) return builder.getInt32(0);
    if (const auto found = written_.find(slot); found != written_.end()) return found->second;
    Value*& loaded = loaded_[slot];
    if (loaded == nullptr)
      loaded = early_.CreateLoad(early_.getInt32Ty(), address_of(early_, slot));
    return loaded;
  };
  const Place place = operand.place;
  if (!place) return builder.getInt64(operand.constant);
  Value* low = dword(place.first);
  return place.count == 1 ? low : whole_of(builder, low, dword(place.first + 1));
}

Value* SlotValues::whole_of(Builder& builder, Value* low, Value* high) const {
  const auto found = wholes_.find({low, high});
  return found != wholes_.end() ? found->second : joined(builder, low, high);
}

void SlotValues::write(Builder& builder, Place place, Value* value) {
  for (unsigned index = 0; index < place.count; ++index)
    written_[place.first + index] = dword_of(builder, value, index);
  if (place.count == 2 && value->getType()->isIntegerTy(64) && &builder == &early_)
    wholes_[{written_[place.first], written_[place.first + 1]}] = value;
}

void SlotValues::assume(Place place, Value* constant) {
  for (unsigned index = 0; index < place.count; ++index)
    loaded_[place.first + index] = dword_of(early_, constant, index);
}

// A pair goes in one store, or else the host could not forward it to a load of both.
void SlotValues::commit(Builder& builder, const Registers& live) {
  std::erase_if(written_, [&](const auto& known) { return !live.needs_slot(known.first); });
  for (auto at = written_.begin(); at != written_.end();) {
    auto [slot, value] = *at++;
    if (slot % 2 == 0 && at != written_.end() && at->first == slot + 1)
      value = whole_of(builder, value, (at++)->second);
    builder.CreateAlignedStore(value, address_of(builder, slot), Align(sizeof(u32)));
  }
  std::erase_if(loaded_, [](const auto& known) { return !llvm::isa<Constant>(known.second); });
  written_.merge(loaded_);
  loaded_ = std::exchange(written_, {});
}

Value* RowValues::address_at(std::size_t offset) {
  Value* lanes = body_.CreateGEP(body_.getInt32Ty(), registers_, batch_.first);
  return body_.CreateConstGEP1_64(body_.getInt8Ty(), lanes, offset);
}

Value* RowValues::load(Row row) {
  return body_.CreateAlignedLoad(FixedVectorType::get(body_.getInt32Ty(), batch_.size),
                                 address_of(row), Align(32));
}

Value* RowValues::read(Row row) {
  if (row == row::zero) return body_.getInt32(0);
  Value*& value = dwords_[row];
  if (value == nullptr) value = loaded_[row] = load(row);
  return value;
}

Value* RowValues::read(Place place) {
  Value* low = read(place.first);
  return place.count == 1 ? low : pairs_.join(low, read(place.first + 1));
}

void RowValues::write(Place place, Value* value) {
  if (place.count == 1) {
    dwords_[place.first] = pairs_.simplified(value);
    return;
  }
  for (unsigned row = place.first; Value* half : pairs_.split(value)) dwords_[row++] = half;
}

void RowValues::store(Row row, bool keeps_inactive_lanes) {
  if (const auto input = llvm::find(overwritten_inputs_, row); input != overwritten_inputs_.end()) {
    const std::size_t kept = offset_of_row(row::first_temporary) +
                             sizeof(u32) * batch_.wave_size * (input - overwritten_inputs_.begin());
    Value* old = loaded_.contains(row) ? loaded_[row] : load(row);
    kept_inputs_.push_back(body_.CreateAlignedStore(old, address_at(kept), Align(32)));
  }
  Value* value = inliner_.in_all_lanes(dwords_[row]);
  if (keeps_inactive_lanes && !batch_.is_whole())
    value = body_.CreateSelect(batch_.active, value, load(row));
  stored_[row] = body_.CreateAlignedStore(value, address_of(row), Align(32));
}

MovableLoads RowValues::loads() const {
  MovableLoads loads;
  for (const auto [row, load] : loaded_) loads[load] = stored_.lookup(row);
  return loads;
}

void RowValues::drop_kept_inputs() {
  for (StoreInst* store : std::exchange(kept_inputs_, {})) store->eraseFromParent();
}

void RowValues::drop_all_stores() {
  drop_kept_inputs();
  for (StoreInst* store : stored_.values()) store->eraseFromParent();
  stored_.clear();
}

}  // namespace wavekiln::emu::jit
