#include "emu/codegen/frame.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// A Wave has a base with members, which is all that keeps it from the standard layout.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winvalid-offsetof"
constexpr std::size_t offset_of_memory = offsetof(Wave, memory);
constexpr std::size_t offset_of_turn = offsetof(Wave, turn);
constexpr std::size_t offset_of_group = offsetof(Wave, narrow_group);
#pragma clang diagnostic pop

Function& new_handler(Module& module) {
  IRBuilder<> types(module.getContext());
  auto* type = FunctionType::get(types.getVoidTy(), {types.getPtrTy(), types.getPtrTy()}, false);
  auto* function = Function::Create(type, GlobalValue::ExternalLinkage, "chain", module);
  function->setDoesNotThrow();
  function->addFnAttr("min-legal-vector-width", "512");
  // Or else spills would straddle cache lines, and now and then pages.
  function->addFnAttr(Attribute::getWithStackAlignment(module.getContext(), Align(alignof(Lanes))));
  return *function;
}

}  // namespace

Frame::Frame(Module& module, Request::Shape shape)
    : shape(shape),
      function_(new_handler(module)),
      builder(new_block(), InstSimplifyFolder(module.getDataLayout())),
      to_step_(new_exit([&](Value* step) { jump(load_member(step, offsetof(Step, run)), step); })),
      by_branch_(new_exit([&](Value* step) { take_branch(step); })),
      refused_(new_exit([&](Value* step) { jump(load_hook(offsetof(Hooks, refused)), step); })),
      abandoned_(
          new_exit([&](Value* step) { jump(load_hook(offsetof(Hooks, abandoned)), step); })) {}

BasicBlock* Frame::new_block() {
  return BasicBlock::Create(function_.getContext(), "", &function_);
}

AllocaInst* Frame::new_variable(Type* type) {
  BasicBlock& entry = function_.getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* Frame::new_register_file() {
  AllocaInst* file = new_variable(ArrayType::get(builder.getInt8Ty(), sizeof(RegisterFile)));
  file->setAlignment(Align(alignof(RegisterFile)));
  return file;
}

Value* Frame::table_of(ArrayRef<u32> dwords) {
  Constant* contents = ConstantDataArray::get(function_.getContext(), dwords);
  Value*& table = tables_[contents];
  if (table != nullptr) return table;
  auto* made = new GlobalVariable(*function_.getParent(), contents->getType(), /*isConstant=*/true,
                                  GlobalValue::PrivateLinkage, contents);
  made->setAlignment(Align(32));
  return table = made;
}

Value* Frame::in_order_of_rows(Builder& at, Value* mask) const {
  return group ? at.CreateIntrinsic(Intrinsic::x86_bmi_pext_64, {mask, group->lanes}) : mask;
}

Value* Frame::in_order_of_lanes(Builder& at, Value* bits) const {
  return group ? at.CreateIntrinsic(Intrinsic::x86_bmi_pdep_64, {bits, group->lanes}) : bits;
}

void Frame::require(Builder& at, Value* condition, BasicBlock* otherwise) {
  if (condition == at.getTrue()) return;
  BasicBlock* holds = new_block();
  at.CreateCondBr(condition, holds, otherwise,
                  MDBuilder(at.getContext()).createLikelyBranchWeights());
  at.SetInsertPoint(holds);
}

Value* Frame::in_memory(std::size_t offset) {
  return builder.CreatePtrAdd(wave(), builder.getInt64(offset_of_memory + offset));
}

Value* Frame::in_narrow_group(std::size_t offset) {
  return builder.CreatePtrAdd(load_member(wave(), offset_of_group), builder.getInt64(offset));
}

Value* Frame::branches_left() {
  return builder.CreatePtrAdd(wave(),
                              builder.getInt64(offset_of_turn + offsetof(Turn, branches_left)));
}

Value* Frame::load_target(u32 step) {
  return load_member(first_step(), sizeof(Step) * step + offsetof(Step, target));
}

Value* Frame::load_hook(std::size_t offset) {
  return load_member(load_member(first_step(), offsetof(Step, segment)), offset);
}

// Other threads may store it meanwhile. On this host a plain load acquires.
Value* Frame::load_member(Value* step, std::size_t offset) {
  return builder.CreateLoad(builder.getPtrTy(),
                            builder.CreatePtrAdd(step, builder.getInt64(offset)));
}

PHINode* Frame::new_exit(function_ref<void(Value*)> leave) {
  const IRBuilderBase::InsertPointGuard guard(builder);
  builder.SetInsertPoint(new_block());
  PHINode* distance = builder.CreatePHI(builder.getInt64Ty(), 0);
  leave(builder.Insert(GetElementPtrInst::Create(builder.getInt8Ty(), first_step(), distance)));
  return distance;
}

BasicBlock* Frame::through(PHINode* exit, u32 step) {
  IRBuilder<> way(new_block());
  way.CreateBr(exit->getParent());
  exit->addIncoming(way.getInt64(sizeof(Step) * step), way.GetInsertBlock());
  return way.GetInsertBlock();
}

void Frame::jump(Value* handler, Value* step) {
  builder.CreateCall(function_.getFunctionType(), handler, {wave(), step})
      ->setTailCallKind(CallInst::TCK_MustTail);
  builder.CreateRetVoid();
}

// The interpreter links a branch when it is first taken, and ends the wave's turn.
void Frame::take_branch(Value* step) {
  BasicBlock* slowly = new_block();
  Value* target = load_member(step, offsetof(Step, target));
  require(builder, builder.CreateIsNotNull(target), slowly);
  Value* left = builder.CreateLoad(builder.getInt32Ty(), branches_left());
  require(builder, builder.CreateICmpSGT(left, builder.getInt32(0)), slowly);
  builder.CreateStore(builder.CreateSub(left, builder.getInt32(1)), branches_left());
  jump(load_member(target, offsetof(Step, run)), target);
  builder.SetInsertPoint(slowly);
  jump(load_hook(offsetof(Hooks, take_branch)), step);
}

}  // namespace wavekiln::emu::jit
