#include "cpu/vectorize/tiles/single_threads.h"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "analysis/loop_analyses.h"
#include "cpu/vectorize/emit/row_access.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/address_sums.h"
#include "widen/share_bases.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

constexpr unsigned longest_branch = 6;  // in instructions
constexpr unsigned longest_loop = 20;
constexpr unsigned unroll_factor = 4;
constexpr std::int64_t prefetch_distance = 1024;

// Whether it takes so many loads from buffers, each of which needs the one before.
bool follows_loads(const Value* value, unsigned loads, unsigned depth = 0) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || isa<PHINode>(value) || depth > 8) return false;
  const auto* load = dyn_cast<LoadInst>(value);
  if (load && !ir::is_block_memory(load->getPointerOperand()) && --loads == 0) return true;
  return any_of(instruction->operands(),
                [&](const Value* in) { return follows_loads(in, loads, depth + 1); });
}

// A branch on a scattered load is both hard to predict and slow to be settled.
void store_without_branch(BasicBlock& block) {
  BasicBlock* before = block.getSinglePredecessor();
  auto* branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
  auto* store = dyn_cast_or_null<StoreInst>(block.back().getPrevNode());
  if (!branch || branch->isUnconditional() || !store || !store->isSimple() ||
      block.size() > longest_branch ||
      !is_contained(branch->successors(), block.getSingleSuccessor()) ||
      !follows_loads(branch->getCondition(), 2)) {
    return;
  }
  const auto work = make_range(block.begin(), store->getIterator());
  if (!all_of(work, [](const Instruction& step) { return isSafeToSpeculativelyExecute(&step); }))
    return;
  for (Instruction& step : make_early_inc_range(work)) {
    step.dropUBImplyingAttrsAndMetadata();
    step.moveBefore(branch->getIterator());
  }
  const auto size = block.getDataLayout().getTypeStoreSize(getLoadStoreType(store));
  std::array<Value*, 2> places{store->getPointerOperand(),
                               ir::allocate_block_memory(*block.getModule(), size, "spare")};
  if (branch->getSuccessor(1) == &block) std::swap(places[0], places[1]);
  IRBuilder<> builder(branch);
  SelectInst* place =
      builder.Insert(SelectInst::Create(branch->getCondition(), places[0], places[1]));
  place->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(block.getContext(), {}));
  builder.CreateAlignedStore(store->getValueOperand(), place, Align(1));
  store->eraseFromParent();
}

// In a list of rows, the next thread's row most often follows this one's.
void fetch_later_rows(const Loop& loop, widen::AddressSums& sums, ScalarEvolution& evolution) {
  SCEVExpander expander(evolution, "row");
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  for (Instruction& load : make_filter_range(*loop.getHeader(), IsaPred<LoadInst>)) {
    Value* pointer = load.getOperand(0);
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(pointer));
    const std::int64_t size = load.getDataLayout().getTypeStoreSize(load.getType());
    if (!walk || walk->getLoop() != &loop || ir::is_block_memory(pointer) ||
        sums.growth(pointer, loop) != widen::Growth{size} ||
        !expander.isSafeToExpand(walk->getStart())) {
      continue;
    }
    Value* start = expander.expandCodeFor(walk->getStart(), nullptr, builder.GetInsertPoint());
    emit_prefetch(builder, builder.CreatePtrAdd(start, builder.getInt64(prefetch_distance)), 1);
  }
}

// Whether each thread loads how often it goes round.
bool has_loaded_bound(const Loop& loop) {
  const auto* latch = dyn_cast<BranchInst>(loop.getLoopLatch()->getTerminator());
  const auto* test =
      latch && latch->isConditional() ? dyn_cast<ICmpInst>(latch->getCondition()) : nullptr;
  return test && any_of(test->operands(), [&](const Value* in) {
           return loop.isLoopInvariant(in) && follows_loads(in, 1);
         });
}

}  // namespace

void tune_single_thread(Function& function, const VectorJob& job) {
  if (!job.asked.speculation.value_or(true)) return;
  widen::share_all_bases(function, job.facts.small_buffers);
  const auto tests_load = [](const BasicBlock& block) { return follows_loads(&block.back(), 1); };
  if (none_of(function, tests_load)) return;
  passes::run_pipeline(function, "instsimplify,simplifycfg", job.target.machine);
  for (BasicBlock& block : function) store_without_branch(block);
  passes::run_pipeline(function, "simplifycfg,loop-mssa(licm),loop(indvars)", job.target.machine);
  ir::close_loops(function);
  analysis::LoopAnalyses analyses(function);
  widen::AddressSums sums(function.getDataLayout(), job.facts.small_buffers);
  const TargetTransformInfo costs(function.getDataLayout());
  OptimizationRemarkEmitter remarks(&function);
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (loop->getNumBlocks() > 1 || loop->getHeader()->size() > longest_loop ||
        !has_loaded_bound(*loop)) {
      continue;
    }
    if (!job.asked.prefetch_distance) fetch_later_rows(*loop, sums, analyses.evolution);
    // Each copy keeps its exit: a loop for the remainder would be one more branch to mispredict.
    UnrollLoop(loop, {.Count = unroll_factor, .Force = true}, &analyses.loops, &analyses.evolution,
               &analyses.dominators, &analyses.assumptions, &costs, &remarks,
               /*PreserveLCSSA=*/true);
  }
}

}  // namespace lanewise::cpu
