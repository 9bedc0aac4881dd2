#include "widen/normalize.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/InstSimplifyFolder.h>

#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/lane_builder.h"

namespace lanewise::widen {

using namespace llvm;

void expand_memory_call(MemIntrinsic& call, Align widest) {
  IRBuilder<InstSimplifyFolder> builder(call.getContext(),
                                        InstSimplifyFolder(call.getDataLayout()));
  builder.SetInsertPoint(&call);
  auto* transfer = dyn_cast<MemTransferInst>(&call);
  Value* length = builder.CreateZExt(call.getLength(), builder.getInt64Ty());
  auto* known = dyn_cast<ConstantInt>(length);
  // Clang may know the alignment of the copied type for only one side.
  const Align to = call.getDestAlign().valueOrOne();
  const Align from = transfer ? transfer->getSourceAlign().valueOrOne() : to;
  Align unit = std::min(widest, std::max(to, from));
  unit = commonAlignment(
      unit,
      1ULL << std::min(3U, computeKnownBits(length, call.getDataLayout()).countMinTrailingZeros()));
  IntegerType* type = builder.getIntNTy(8 * unit.value());

  auto alignment_at = [&](Align start, Value* offset) {
    auto* constant = dyn_cast<ConstantInt>(offset);
    return commonAlignment(start, constant ? constant->getZExtValue() : unit.value());
  };
  auto read = [&](Value* offset) -> Value* {
    if (transfer)
      return builder.CreateAlignedLoad(type, builder.CreatePtrAdd(transfer->getRawSource(), offset),
                                       alignment_at(from, offset));
    return builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(call).getValue(), type),
                             builder.getInt(APInt::getSplat(type->getBitWidth(), APInt(8, 1))));
  };
  auto write = [&](Value* offset, Value* value) {
    builder.CreateAlignedStore(value, builder.CreatePtrAdd(call.getRawDest(), offset),
                               alignment_at(to, offset));
  };

  const scope_exit remove_call([&] { call.eraseFromParent(); });
  if (known && known->getZExtValue() <= max_unrolled_parts * unit.value()) {
    auto offsets = map_to_vector(
        seq(known->getZExtValue() / unit.value()),
        [&](std::uint64_t index) -> Value* { return builder.getInt64(index * unit.value()); });
    for (auto [offset, value] : zip(offsets, map_to_vector(offsets, read))) write(offset, value);
    return;
  }
  Value* backwards = isa<MemMoveInst>(call)
                         ? builder.CreateICmpUGT(call.getRawDest(), transfer->getRawSource())
                         : builder.getFalse();
  Value* last = builder.CreateSub(length, builder.getInt64(unit.value()));
  auto loop = [&]() -> Value* {
    ir::emit_loop(builder, builder.getInt64(0), length, unit.value(), [&](Value* done) {
      Value* offset = builder.CreateSelect(backwards, builder.CreateSub(last, done), done);
      write(offset, read(offset));
    });
    return nullptr;
  };
  known ? loop() : ir::emit_if(builder, builder.CreateIsNotNull(length), loop);
}

namespace {

// Loads an aggregate field by field or, given its value, stores it.
Value* access_fields(IRBuilderBase& builder, Type* type, Value* pointer, Value* stored) {
  if (!type->isAggregateType()) {
    if (stored) return builder.CreateAlignedStore(stored, pointer, Align(1));
    return builder.CreateAlignedLoad(type, pointer, Align(1));
  }
  Value* loaded = PoisonValue::get(type);
  for (unsigned field = 0; field < field_count(type); ++field) {
    Value* part = access_fields(builder, ExtractValueInst::getIndexedType(type, field),
                                builder.CreateConstGEP2_32(type, pointer, 0, field),
                                stored ? builder.CreateExtractValue(stored, field) : nullptr);
    if (!stored) loaded = builder.CreateInsertValue(loaded, part, field);
  }
  return loaded;
}

void expand_compound_operations(Function& function) {
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(function)))) {
    auto* intrinsic = dyn_cast<IntrinsicInst>(instruction);
    if (intrinsic && intrinsic->isAssumeLikeIntrinsic() && intrinsic->use_empty()) {
      intrinsic->eraseFromParent();
    } else if (auto* call = dyn_cast<MemIntrinsic>(instruction)) {
      expand_memory_call(*call, Align(8));
    } else if (isa<LoadInst, StoreInst>(instruction) &&
               getLoadStoreType(instruction)->isAggregateType()) {
      IRBuilder<> builder(instruction);
      Value* stored = isa<StoreInst>(instruction) ? instruction->getOperand(0) : nullptr;
      Value* loaded = access_fields(builder, getLoadStoreType(instruction),
                                    getLoadStorePointerOperand(instruction), stored);
      if (!stored) instruction->replaceAllUsesWith(loaded);
      instruction->eraseFromParent();
    }
  }
}

// LLVM's scalariser leaves casts between a short vector and a scalar; they become shifts.
void expand_vector_cast(BitCastInst& cast) {
  IRBuilder<InstSimplifyFolder> builder(cast.getContext(),
                                        InstSimplifyFolder(cast.getDataLayout()));
  builder.SetInsertPoint(&cast);
  auto integer_like = [&](Type* type) { return builder.getIntNTy(type->getPrimitiveSizeInBits()); };
  Type* whole = integer_like(cast.getType());

  Value* bits = ConstantInt::get(whole, 0);
  if (auto* from = dyn_cast<FixedVectorType>(cast.getSrcTy())) {
    for (unsigned index = 0; index < from->getNumElements(); ++index) {
      Value* part = builder.CreateExtractElement(cast.getOperand(0), index);
      part = builder.CreateZExt(builder.CreateBitCast(part, integer_like(part->getType())), whole);
      bits = builder.CreateOr(
          bits, builder.CreateShl(part, std::uint64_t(index) * from->getScalarSizeInBits()));
    }
  } else {
    bits = builder.CreateBitCast(cast.getOperand(0), whole);
  }

  auto* to = dyn_cast<FixedVectorType>(cast.getType());
  if (!to) return ir::replace(cast, builder.CreateBitCast(bits, cast.getType()));
  Value* result = PoisonValue::get(to);
  for (unsigned index = 0; index < to->getNumElements(); ++index) {
    Value* part = builder.CreateLShr(bits, std::uint64_t(index) * to->getScalarSizeInBits());
    part = builder.CreateTrunc(part, integer_like(to->getElementType()));
    result = builder.CreateInsertElement(result, builder.CreateBitCast(part, to->getElementType()),
                                         index);
  }
  ir::replace(cast, result);
}

void take_vectors_apart(Function& function) {
  if (none_of(instructions(function), uses_vectors)) return;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* cast = dyn_cast<BitCastInst>(&instruction);
    if (cast && uses_vectors(*cast)) expand_vector_cast(*cast);
  }
  passes::run_pipeline(function, "scalarizer<load-store>,instsimplify,adce");
}

// A failed assertion leaves the kernel by a jump. Letting its block seem to carry on keeps it from
// counting as a way out of the loops around it.
void remove_dead_ends(Function& function) {
  auto* exit = BasicBlock::Create(function.getContext(), "exit");
  Type* type = function.getReturnType();
  PHINode* result = type->isVoidTy() ? nullptr : PHINode::Create(type, 1, "", exit);
  for (BasicBlock& block : function) {
    if (!succ_empty(&block)) continue;
    BasicBlock* next = exit;
    BasicBlock* before = block.getSinglePredecessor();
    if (isa<UnreachableInst>(block.getTerminator()) && before && succ_size(before) == 2) {
      next = *find_if(successors(before), [&](BasicBlock* other) { return other != &block; });
      for (PHINode& phi : next->phis())
        phi.addIncoming(phi.getIncomingValueForBlock(before), &block);
    }
    if (result && next == exit) {
      const bool returns = isa<ReturnInst>(block.back());
      result->addIncoming(returns ? block.back().getOperand(0) : PoisonValue::get(type), &block);
    }
    ReplaceInstWithInst(block.getTerminator(), BranchInst::Create(next));
  }
  exit->insertInto(&function);
  ReturnInst::Create(function.getContext(), result, exit);
}

// LLVM 22's fix-irreducible loses the values that a block passes to itself.
void split_self_edges(Function& function) {
  for (BasicBlock& block : make_early_inc_range(function)) {
    if (is_contained(successors(&block), &block)) block.splitBasicBlock(block.getTerminator());
  }
}

}  // namespace

bool uses_vectors(const Instruction& instruction) {
  return instruction.getType()->isVectorTy() ||
         any_of(instruction.operands(), [](const Use& in) { return in->getType()->isVectorTy(); });
}

void make_reducible(Function& function) {
  ReversePostOrderTraversal<Function*> order(&function);
  const LoopInfo loops{DominatorTree(function)};
  if (!containsIrreducibleCFG<const BasicBlock*>(order, loops)) return;
  passes::run_pipeline(function, "lower-switch");
  split_self_edges(function);
  passes::run_pipeline(function, "fix-irreducible");
}

void normalize(Function& function) {
  expand_compound_operations(function);
  take_vectors_apart(function);
  passes::run_pipeline(function, "lower-switch");
  removeUnreachableBlocks(function);
  remove_dead_ends(function);
  make_reducible(function);
  ir::close_loops(function);
}

}  // namespace lanewise::widen
