// The loads and stores of a segment. Each finds its memory and checks it early, by one lane's
// address. In the loop, a lane whose address is not as expected reads a harmless place instead, and
// is in doubt.
#pragma once

#include "emu/codegen/fixed_layout.h"

namespace wavekiln::emu::jit {

class Accesses {
 public:
  Accesses(Surroundings around, LaneLoop& loop, Inliner& inliner, RowValues& rows,
           const Recipe& recipe)
      : around_(around),
        loop_(loop),
        early_(loop.early),
        inliner_(inliner),
        rows_(rows),
        operations_(recipe.operations),
        patterns_(recipe.patterns) {}

  // Gives a value for each dword of its destination.
  Dwords load(const Operation& load);
  void store(const Operation& store);

 private:
  // The bytes that some accesses reach, counting from the address that they share.
  struct Extent {
    i32 first;
    u32 size;
  };
  // Addresses for an offset of `first`.
  struct Located {
    LaneAddresses addresses;
    i32 first;
  };
  struct Bounds {
    llvm::Value* base;
    llvm::Value* size;
  };

  LaneAddresses addresses_of(const Operation& access);
  LaneAddresses along_progression(const Operation& access);
  LaneAddresses in_scratch(const Operation& access);
  LaneAddresses in_lds(const Operation& load, Extent extent);
  LaneAddresses in_global(const Operation& load, Extent extent);
  LaneAddresses in_copy_of_row(const Operation& pull);
  llvm::Value* pull_steadily(const Operation& pull);
  LaneAddresses among(const Operation& load, llvm::Value* first, llvm::Value* offsets,
                      llvm::Value* last);
  [[nodiscard]] std::vector<const Operation*> sharing_address_with(const Operation& load) const;

  std::optional<FixedLayout> fixed_layout_of(const Operation& load);
  [[nodiscard]] llvm::ArrayRef<u16> vector_pattern_of(const Operation& load) const;
  llvm::Value* copy_of(llvm::Value* row);
  void expect_high_dword(const Operation& load, llvm::Value* expected);
  llvm::Value* expect_distances(const Operation& load, const FixedLayout& layout);
  llvm::Value* kept_within(llvm::Value* offsets, llvm::Value* last);
  llvm::Value* read(const Operand& operand, unsigned bits);
  Bounds bounds_at(std::size_t offset);
  llvm::Value* holds(Bounds bounds, llvm::Value* first, u32 bytes);
  Bounds require_region(const Operation& access, llvm::Value* first, u32 bytes);
  void prefetch(const Operation& access, llvm::Value* first, u32 bytes);
  void require(llvm::Value* condition);
  [[nodiscard]] u32 span_of(u32 stride, u32 bytes) const;

  Surroundings around_;
  LaneLoop& loop_;
  Builder& early_;
  Inliner& inliner_;
  RowValues& rows_;
  std::span<const Operation> operations_;
  std::span<const Pattern> patterns_;
  std::map<const Operation*, Located> located_;  // By an earlier load with the same address.
};

}  // namespace wavekiln::emu::jit
