#include "ir/control_edits.h"

#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace lanewise::ir {

using namespace llvm;

namespace {

// Moves whatever follows the builder into a new block, and leaves the builder's block open.
BasicBlock* split_here(IRBuilderBase& builder) {
  BasicBlock* head = builder.GetInsertBlock();
  auto* tail = BasicBlock::Create(head->getContext(), "", head->getParent(), head->getNextNode());
  tail->splice(tail->end(), head, builder.GetInsertPoint(), head->end());
  tail->replaceSuccessorsPhiUsesWith(head, tail);
  builder.SetInsertPoint(head);
  return tail;
}

BasicBlock* block_before(BasicBlock* next) {
  return BasicBlock::Create(next->getContext(), "", next->getParent(), next);
}

void resume_at(IRBuilderBase& builder, BasicBlock* block, BasicBlock::iterator position) {
  DebugLoc location = builder.getCurrentDebugLocation();
  builder.SetInsertPoint(block, position);
  builder.SetCurrentDebugLocation(location);
}

}  // namespace

void replace(Instruction& instruction, Value* value) {
  instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
}

void inline_and_erase(CallInst& call) {
  Function* callee = call.getCalledFunction();
  InlineFunctionInfo info;
  InlineFunction(call, info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
  callee->eraseFromParent();
}

void return_unless(Value* condition, Instruction* position) {
  BasicBlock* head = position->getParent();
  BasicBlock* rest = head->splitBasicBlock(position);
  BasicBlock& last = *find_if(*head->getParent(), [](const BasicBlock& block) {
    return isa<ReturnInst>(block.getTerminator());
  });
  BasicBlock* exit = last.splitBasicBlock(last.getTerminator());
  head->getTerminator()->eraseFromParent();
  BranchInst::Create(rest, exit, condition, head);
}

void emit_do_while(IRBuilderBase& builder, Value* first,
                   function_ref<std::pair<Value*, Value*>(IRBuilderBase&, Value*)> advance,
                   function_ref<void(Value*)> body) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* after = split_here(builder);
  BasicBlock* header = block_before(after);
  builder.CreateBr(header);
  // The loop is complete before its body is built, or a builder that simplifies would misread it.
  IRBuilder<> frame(header);
  PHINode* state = frame.CreatePHI(first->getType(), 2);
  auto [next, goes_on] = advance(frame, state);
  frame.CreateCondBr(goes_on, header, after);
  state->addIncoming(first, before);
  state->addIncoming(next, header);
  resume_at(builder, header, header->getFirstNonPHIIt());
  body(state);
  resume_at(builder, after, after->begin());
}

void emit_loop(IRBuilderBase& builder, Value* begin, Value* end, std::uint64_t step,
               function_ref<void(Value*)> body) {
  auto advance = [&](IRBuilderBase& frame, Value* index) {
    Value* next = frame.CreateNUWAdd(index, ConstantInt::get(index->getType(), step));
    return std::pair(next, frame.CreateICmpULT(next, end));
  };
  emit_do_while(builder, begin, advance, body);
}

void emit_bit_loop(IRBuilderBase& builder, Value* bits, function_ref<void(Value*)> body) {
  const auto clear_lowest = [](IRBuilderBase& frame, Value* left) {
    Value* rest =
        frame.CreateAnd(left, frame.CreateSub(left, ConstantInt::get(left->getType(), 1)));
    return std::pair(rest, frame.CreateIsNotNull(rest));
  };
  emit_do_while(builder, bits, clear_lowest, [&](Value* left) {
    // The number must be in range even where LLVM hoists it past the test for any bit.
    Value* some = builder.CreateOr(left, APInt::getSignMask(left->getType()->getIntegerBitWidth()));
    Value* number = builder.CreateBinaryIntrinsic(Intrinsic::cttz, some, builder.getTrue());
    body(builder.CreateZExtOrTrunc(number, builder.getInt32Ty()));
  });
}

Value* emit_if(IRBuilderBase& builder, Value* condition, function_ref<Value*()> then,
               function_ref<Value*()> otherwise, MDNode* weights) {
  BasicBlock* after = split_here(builder);
  BasicBlock* yes = block_before(after);
  BasicBlock* no = block_before(after);
  builder.CreateCondBr(condition, yes, no, weights);
  auto fill = [&](BasicBlock*& block, function_ref<Value*()> body) {
    resume_at(builder, block, BranchInst::Create(after, block)->getIterator());
    Value* result = body ? body() : nullptr;
    block = builder.GetInsertBlock();
    return result;
  };
  Value* if_true = fill(yes, then);
  Value* if_false = fill(no, otherwise);
  resume_at(builder, after, after->begin());
  if (!if_true || !if_false || if_true->getType()->isVoidTy()) return nullptr;
  PHINode* merged = builder.CreatePHI(if_true->getType(), 2);
  merged->addIncoming(if_true, yes);
  merged->addIncoming(if_false, no);
  return merged;
}

AllocaInst* emit_variable(IRBuilderBase& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void copy_to_local(Argument& parameter) {
  Function& function = *parameter.getParent();
  const DataLayout& layout = function.getDataLayout();
  Type* type = parameter.getParamByValType();
  const Align given = layout.getValueOrABITypeAlignment(parameter.getParamAlign(), type);
  IRBuilder<> builder(&function.front().front());
  AllocaInst* copy = builder.CreateAlloca(type);
  copy->setAlignment(std::max(copy->getAlign(), given));
  parameter.replaceAllUsesWith(copy);
  builder.SetInsertPointPastAllocas(&function);
  builder.CreateMemCpy(copy, copy->getAlign(), &parameter, given, layout.getTypeAllocSize(type));
}

void remove_unused_values(Function& function) {
  for (BasicBlock& block : reverse(function)) {
    for (Instruction& instruction : make_early_inc_range(reverse(block))) {
      if (isInstructionTriviallyDead(&instruction)) instruction.eraseFromParent();
    }
  }
}

void promote_variables(Function& function) {
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : function.getEntryBlock()) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && isAllocaPromotable(variable)) variables.push_back(variable);
  }
  constexpr std::size_t most_visits = 4'000'000;
  if (variables.size() * function.size() <= most_visits) {
    DominatorTree dominators(function);
    return PromoteMemToReg(variables, dominators);
  }
  // That would visit most blocks for each variable. This visits only those where it is live.
  for (AllocaInst* variable : variables) {
    IRBuilder<>(variable->getNextNode())
        .CreateStore(UndefValue::get(variable->getAllocatedType()), variable);
    SmallVector<Instruction*> accesses;
    for (User* user : variable->users()) accesses.push_back(cast<Instruction>(user));
    if (!all_of(accesses, IsaPred<LoadInst, StoreInst>)) continue;
    SSAUpdater updater;
    LoadAndStorePromoter(accesses, updater).run(accesses);
    variable->eraseFromParent();
  }
}

void close_loops(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop* loop : to_vector(loops)) {
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  }
  for (Loop* loop : loops) formLCSSARecursively(*loop, dominators, &loops, nullptr);
}

}  // namespace lanewise::ir
