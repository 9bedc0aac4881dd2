#include "cuda/loops/unroll_strided_loops.h"

#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "passes/pipeline.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

constexpr unsigned copies = 4;
constexpr unsigned max_instructions = 100;
constexpr unsigned max_early_values = 8;  // for each iteration; they all need registers

// do { ... } while ((index += step) < end). Scalar evolution cannot count it, as the step may be 0.
struct Stride {
  PHINode* index;
  Value* step;
  Value* end;
  CmpInst::Predicate less;
};

std::optional<Stride> find_stride(const Loop& loop) {
  using namespace PatternMatch;
  BasicBlock* latch = loop.getLoopLatch();
  if (!latch || loop.getExitingBlock() != latch) return std::nullopt;
  for (PHINode& index : loop.getHeader()->phis()) {
    Value* next = index.getIncomingValueForBlock(latch);
    Value *step = nullptr, *end = nullptr;
    CmpPredicate less;
    if (match(next, m_c_Add(m_Specific(&index), m_Value(step))) &&
        match(latch->getTerminator(), m_Br(m_c_ICmp(less, m_Specific(next), m_Value(end)),
                                           m_SpecificBB(loop.getHeader()), m_BasicBlock())) &&
        ICmpInst::isLT(less) && !isa<Constant>(step) && loop.isLoopInvariant(step) &&
        loop.isLoopInvariant(end)) {
      return Stride{&index, step, end, less};
    }
  }
  return std::nullopt;
}

bool reads_unchanging_memory(const LoadInst& load) {
  const auto* buffer = dyn_cast<Argument>(getUnderlyingObject(load.getPointerOperand(), 0));
  return load.isSimple() && buffer && buffer->hasNoAliasAttr() && buffer->onlyReadsMemory();
}

// The loads that every iteration makes, and that may run before earlier iterations.
SmallVector<LoadInst*> early_loads(const Loop& loop) {
  SmallVector<LoadInst*> loads;
  std::uint64_t values = 0;
  for (Instruction& instruction : *loop.getHeader()) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (!load || !reads_unchanging_memory(*load)) continue;
    values +=
        divideCeil(load->getDataLayout().getTypeStoreSize(load->getType()).getFixedValue(), 4);
    if (values <= max_early_values) loads.push_back(load);
  }
  return loads;
}

bool is_small_and_plain(const Loop& loop) {
  unsigned size = 0;
  for (const BasicBlock* block : loop.blocks()) {
    size += block->size();
    for (const Instruction& instruction : *block) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      if ((call && call->isConvergent()) || !instruction.willReturn()) return false;
    }
  }
  return size <= max_instructions && loop.isInnermost() &&
         hasUnrollTransformation(&loop) == TM_Unspecified;
}

// Whether index + 3 * step < end, computed so that nothing can wrap.
Value* batch_fits(IRBuilder<>& builder, const Stride& stride, Value* index) {
  llvm::Type* type = index->getType();
  const APInt max_step = APInt::getMaxValue(type->getIntegerBitWidth()).udiv(copies);
  Value* span = builder.CreateMul(stride.step, ConstantInt::get(type, copies - 1));
  return builder.CreateFreeze(
      builder.CreateAnd({builder.CreateICmpULE(stride.step, ConstantInt::get(type, max_step)),
                         builder.CreateICmp(stride.less, index, stride.end),
                         builder.CreateICmpULT(span, builder.CreateSub(stride.end, index))}));
}

// Puts a loop of batches in front of a loop, which is left to run the remainder.
class Batcher {
 public:
  explicit Batcher(Loop& loop)
      : loop_(loop),
        header_(*loop.getHeader()),
        latch_(*loop.getLoopLatch()),
        test_(new_block()),
        batch_(new_block()) {}

  void run(const Stride& stride, ArrayRef<LoadInst*> loads) {
    BasicBlock* preheader = loop_.getLoopPreheader();
    BasicBlock* exit = loop_.getExitBlock();
    IRBuilder<> builder(test_);
    for (PHINode& phi : header_.phis()) {
      PHINode* start = builder.CreatePHI(phi.getType(), 2);
      start->addIncoming(phi.getIncomingValueForBlock(preheader), preheader);
      phi.setIncomingValueForBlock(preheader, start);
      phi.replaceIncomingBlockWith(preheader, test_);
      carried_.push_back(start);
    }
    preheader->getTerminator()->replaceSuccessorWith(&header_, test_);
    Value* index = stride.index->getIncomingValueForBlock(test_);
    builder.CreateCondBr(batch_fits(builder, stride, index), batch_, &header_);

    BasicBlock* last = batch_;
    ValueToValueMapTy copy;
    for (unsigned i = 0; i < copies; ++i) {
      last = append_iteration(last, copy);
      for (LoadInst* load : loads) hoist(copy[load], /*is_early_load=*/true);
    }
    last->getTerminator()->setSuccessor(0, test_);
    last->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    for (auto [phi, value] : zip(test_->phis(), carried_)) phi.addIncoming(value, last);
    for (PHINode& phi : exit->phis()) phi.addIncoming(from_latch(phi, copy), last);
  }

 private:
  BasicBlock* new_block() {
    return BasicBlock::Create(header_.getContext(), "", header_.getParent(), &header_);
  }

  Value* from_latch(const PHINode& phi, const ValueToValueMapTy& copy) const {
    Value* original = phi.getIncomingValueForBlock(&latch_);
    Value* copied = copy.lookup(original);
    return copied ? copied : original;
  }

  // Returns the copy's latch.
  BasicBlock* append_iteration(BasicBlock* previous, ValueToValueMapTy& copy) {
    SmallVector<BasicBlock*> blocks;
    for (BasicBlock* block : loop_.blocks()) {
      blocks.push_back(CloneBasicBlock(block, copy, "", header_.getParent()));
      blocks.back()->moveBefore(&header_);
      copy[block] = blocks.back();
    }
    for (auto [phi, value] : zip(header_.phis(), carried_)) {
      auto* unused = cast<Instruction>(copy[&phi]);
      copy[&phi] = value;
      unused->eraseFromParent();
    }
    remapInstructionsInBlocks(blocks, copy);
    for (auto [phi, value] : zip(header_.phis(), carried_)) value = from_latch(phi, copy);
    copied_.insert_range(blocks);
    if (Instruction* exit_test = previous->getTerminator()) exit_test->eraseFromParent();
    BranchInst::Create(cast<BasicBlock>(copy[&header_]), previous);
    return cast<BasicBlock>(copy[&latch_]);
  }

  // Moves a value, and all that it needs, to the start of the batch if it can.
  bool hoist(Value* value, bool is_early_load = false) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || !copied_.contains(instruction->getParent())) return true;
    const bool can_move = is_early_load || (!instruction->mayReadOrWriteMemory() &&
                                            isSafeToSpeculativelyExecute(instruction));
    if (!can_move || !all_of(instruction->operands(), [&](Value* part) { return hoist(part); })) {
      return false;
    }
    instruction->moveBefore(batch_->getTerminator()->getIterator());
    return true;
  }

  Loop& loop_;
  BasicBlock& header_;
  BasicBlock& latch_;
  BasicBlock* const test_;
  BasicBlock* const batch_;
  SmallVector<Value*> carried_;  // what each of the header's phis holds in the next iteration
  SmallPtrSet<const BasicBlock*, 16> copied_;
};

// Each change invalidates the analyses, so this takes one loop at a time.
bool unroll_one_loop(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (!find_stride(*loop) || !is_small_and_plain(*loop) || early_loads(*loop).empty()) continue;
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, /*PreserveLCSSA=*/false);
    formLCSSA(*loop, dominators, &loops, nullptr);
    loop->setLoopAlreadyUnrolled();
    const std::optional<Stride> stride = find_stride(*loop);
    if (stride && loop->isLoopSimplifyForm()) Batcher(*loop).run(*stride, early_loads(*loop));
    return true;
  }
  return false;
}

}  // namespace

void unroll_strided_loops(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration() || !unroll_one_loop(function)) continue;
    while (unroll_one_loop(function)) {
    }
    passes::run_pipeline(function, "dce,simplifycfg,loop-mssa(licm)");
  }
}

}  // namespace lanewise::cuda
