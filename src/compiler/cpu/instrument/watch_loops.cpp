#include "cpu/instrument/watch_loops.h"

#include "abi/check.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

// Leaves out a variable that only counts the attempts, say.
SmallVector<PHINode*> steering_variables(const Loop& loop) {
  SmallSetVector<Instruction*, 32> steering;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (instruction.isTerminator() || instruction.mayReadOrWriteMemory()) {
        steering.insert(&instruction);
      }
    }
  }
  for (std::size_t i = 0; i < steering.size(); ++i) {
    for (Value* operand : steering[i]->operands()) {
      auto* source = dyn_cast<Instruction>(operand);
      if (source && loop.contains(source)) steering.insert(source);
    }
  }
  SmallVector<PHINode*> variables;
  for (PHINode& phi : loop.getHeader()->phis()) {
    if (steering.contains(&phi)) variables.push_back(&phi);
  }
  return variables;
}

Value* mix(IRBuilder<>& builder, Value* hash, Value* value) {
  Type* type = value->getType();
  if (type->isAggregateType()) {
    const unsigned fields =
        type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
    for (unsigned i = 0; i < fields; ++i) {
      hash = mix(builder, hash, builder.CreateExtractValue(value, i));
    }
    return hash;
  }
  const unsigned width = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type);
  Value* bits =
      builder.CreateBitOrPointerCast(builder.CreateFreeze(value), builder.getIntNTy(width));
  for (unsigned low = 0; low < width; low += 64) {
    Value* word = builder.CreateZExtOrTrunc(builder.CreateLShr(bits, low), hash->getType());
    hash = builder.CreateMul(builder.CreateXor(hash, word), builder.getInt64(0x9e3779b97f4a7c15));
    hash = builder.CreateXor(hash, builder.CreateLShr(hash, 32));
  }
  return hash;
}

const Instruction& with_line(const Loop& loop) {
  SmallVector<BasicBlock*> blocks;
  loop.getLoopLatches(blocks);
  loop.getExitingBlocks(blocks);
  for (const BasicBlock* block : blocks) {
    const DebugLoc& at = block->getTerminator()->getDebugLoc();
    if (at && at.getLine() != 0) return *block->getTerminator();
  }
  return *loop.getHeader()->getTerminator();
}

}  // namespace

void watch_loops(Function& function, Tables& tables) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    BasicBlock* header = loop->getHeader();
    IRBuilder<> builder(header, header->getFirstInsertionPt());
    const auto variables = steering_variables(*loop);
    PHINode* previous = builder.CreatePHI(builder.getInt64Ty(), 2);
    Value* state = builder.getInt64(0);
    for (PHINode* variable : variables) state = mix(builder, state, variable);
    Value* token = ir::call_runtime(builder, abi::check_iteration, builder.getInt64Ty(),
                                    {tables.add_site(with_line(*loop)), state, previous});
    for (BasicBlock* from : predecessors(header)) {
      previous->addIncoming(loop->contains(from) ? token : builder.getInt64(0), from);
    }
  }
}

}  // namespace lanewise::cpu
