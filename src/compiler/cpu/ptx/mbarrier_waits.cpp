#include "cpu/ptx/mbarrier_waits.h"

#include "abi/cpu.h"
#include "analysis/waits.h"
#include "cpu/ptx/mbarrier.h"
#include "ir/control_edits.h"
#include "ir/rewrite.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace ptx;

bool calls(const Instruction& instruction, StringRef name) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == name;
}

SmallVector<CallInst*> calls_in(Function& function, StringRef name) {
  SmallVector<CallInst*> found;
  for (Instruction& instruction : instructions(function)) {
    if (calls(instruction, name)) found.push_back(cast<CallInst>(&instruction));
  }
  return found;
}

// Whether the loop ends exactly when the test passes, and otherwise only reads the clock or sleeps.
bool only_repeats(const Loop& loop, CallInst& test) {
  const BasicBlock* exiting = loop.getExitingBlock();
  const auto* branch = exiting ? dyn_cast<BranchInst>(exiting->getTerminator()) : nullptr;
  if (!branch || branch->getCondition() != &test || loop.contains(branch->getSuccessor(0))) {
    return false;
  }
  const auto is_harmless = [&](const Instruction& instruction) {
    return &instruction == &test || !instruction.mayWriteToMemory() ||
           calls(instruction, abi::clock) || isa<FenceInst>(instruction);
  };
  bool changed = false;
  return all_of(loop.blocks(), [&](BasicBlock* block) { return all_of(*block, is_harmless); }) &&
         all_of(test.args(), [&](Value* in) { return loop.makeLoopInvariant(in, changed); });
}

Function* define_wait(CallInst& test) {
  Module& module = *test.getModule();
  if (Function* defined = module.getFunction(wait_function)) return defined;
  IRBuilder<> builder(module.getContext());
  Function* wait = Function::Create(
      FunctionType::get(builder.getVoidTy(), test.getFunctionType()->params(), false),
      GlobalValue::InternalLinkage, wait_function, module);
  wait->setConvergent();
  const auto new_block = [&] { return BasicBlock::Create(module.getContext(), "", wait); };
  builder.SetInsertPoint(new_block());
  BasicBlock* again = new_block();
  BasicBlock* done = new_block();
  builder.CreateBr(again);
  builder.SetInsertPoint(again);
  builder.CreateCondBr(
      emit_mbarrier_test(builder, wait->getArg(0), wait->getArg(1), wait->getArg(2)), done, again);
  ReturnInst::Create(module.getContext(), done);
  return wait;
}

// Once a test is known to pass, its loop falls away.
void find_waits(Function& function) {
  passes::run_pipeline(function, "early-cse,simplifycfg,combine,simplifycfg,loop-simplify");
  const LoopInfo loops{DominatorTree(function)};
  for (CallInst* test : calls_in(function, test_function)) {
    // A loop that backs off has several ways round, which make it a nest.
    const Loop* loop = loops.getLoopFor(test->getParent());
    while (loop && !only_repeats(*loop, *test)) loop = loop->getParentLoop();
    if (!loop) continue;
    IRBuilder<> builder(loop->getLoopPreheader()->getTerminator());
    builder.SetCurrentDebugLocation(test->getDebugLoc());
    builder.CreateCall(define_wait(*test), SmallVector<Value*>(test->args()));
    ir::replace(*test, builder.getTrue());
  }
  passes::run_pipeline(function, "simplifycfg,adce");
  for (CallInst* clock : calls_in(function, abi::clock)) {
    if (clock->use_empty()) clock->eraseFromParent();
  }
}

bool are_as_barriers(Function& thread, ArrayRef<CallInst*> waits, std::int64_t threads) {
  const analysis::Shapes shapes = widen::block_shapes(thread);
  const analysis::Linearization& flow = shapes.flow();
  // A thread that has arrived might wait, elsewhere, for one that should have passed.
  const auto waits_elsewhere = [&](const Loop* loop) {
    return bool(analysis::find_wait(*loop, flow.dominators()));
  };
  // A phase that might lack arrivals must hang, and not pass as a barrier would.
  const auto may_fall_short = [&](const Instruction& access) {
    if (access.hasMetadata(arrival_mark)) return flow.step_of(access.getParent()).waiting.any();
    if (!access.hasMetadata(init_mark)) return false;
    const auto* count = dyn_cast<ConstantInt>(access.getOperand(0));
    return !count || count->getSExtValue() > threads;
  };
  return none_of(flow.loops().getLoopsInPreorder(), waits_elsewhere) &&
         none_of(instructions(thread), may_fall_short) && all_of(waits, [&](const CallInst* wait) {
           // Each thread's token is its own, but can only stand for this phase or the one before.
           const bool is_token =
               PatternMatch::match(wait->getArgOperand(2), PatternMatch::m_Zero());
           return flow.step_of(wait->getParent()).waiting.none() &&
                  shapes.of(wait->getArgOperand(0)).is_uniform() &&
                  (is_token || shapes.of(wait->getArgOperand(1)).is_uniform());
         });
}

}  // namespace

void lower_mbarrier_tests(Module& module, bool finds_waits) {
  if (!module.getFunction(test_function)) return;
  for (Function& function : module) {
    if (finds_waits && !calls_in(function, test_function).empty()) find_waits(function);
    for (CallInst* test : calls_in(function, test_function)) {
      IRBuilder<> builder(test);
      ir::replace(*test, emit_mbarrier_test(builder, test->getArgOperand(0), test->getArgOperand(1),
                                            test->getArgOperand(2)));
    }
  }
}

void lower_mbarrier_waits(Function& thread, std::int64_t threads) {
  if (!thread.getParent()->getFunction(wait_function)) return;
  const SmallVector<CallInst*> waits = calls_in(thread, wait_function);
  if (!are_as_barriers(thread, waits, threads)) {
    for (CallInst* wait : waits) {
      InlineFunctionInfo info;
      InlineFunction(*wait, info);
    }
    passes::run_pipeline(thread, "instsimplify,dce");
    return ir::close_loops(thread);
  }
  for (CallInst* wait : waits) {
    IRBuilder<> builder(wait);
    builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {}, builder.getInt32(0));
    wait->eraseFromParent();
  }

  // Arrivals matter only while a test or a token is left to see them.
  passes::run_pipeline(thread, "adce");
  const auto may_see_arrivals = [](Instruction& access) {
    return access.isAtomic() && !access.use_empty() &&
           (isa<AtomicCmpXchgInst>(access) || access.getType()->isIntegerTy(64));
  };
  if (none_of(instructions(thread), may_see_arrivals)) {
    for (Instruction& access : make_early_inc_range(instructions(thread))) {
      if (access.hasMetadata(arrival_mark)) access.eraseFromParent();
    }
  }
  ir::close_loops(thread);
}

}  // namespace lanewise::cpu
