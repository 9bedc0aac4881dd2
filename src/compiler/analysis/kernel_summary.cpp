#include "analysis/kernel_summary.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "analysis/loop_analyses.h"
#include "analysis/texture_calls.h"
#include "analysis/waits.h"
#include "ir/operations.h"
#include "ir/source_line.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

bool is_block_barrier(const Instruction& instruction) {
  return ir::has(instruction, ir::block_barrier);
}

bool joins_lanes(const Instruction& instruction) { return ir::has(instruction, ir::warp_exchange); }

void refuse(KernelSummary& kernel, const Instruction& instruction, std::string reason) {
  if (!kernel.obstacle) kernel.obstacle = Obstacle{std::move(reason), ir::source_line(instruction)};
}

void add_access(KernelSummary& kernel, MemoryAccess access) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(access.pointer(), objects, nullptr, /*MaxLookup=*/0);
  const AttributeList attributes = kernel.function.getAttributes();
  for (const Value* object : objects) {
    if (const auto* input = dyn_cast<Argument>(object)) {
      if (attributes.hasParamAttr(input->getArgNo(), by_value_attribute)) continue;
      access.inputs.push_back(input->getArgNo());
    } else if (!isa<AllocaInst, GlobalVariable, ConstantData>(object)) {
      access.is_anywhere = true;
    }
  }
  if (access.inputs.empty() && !access.is_anywhere) return;
  access.has_one_base = objects.size() == 1 && !access.is_anywhere;
  if (access.instruction->getDebugLoc()) access.line = ir::source_line(*access.instruction);
  if (access.is_anywhere) {
    refuse(kernel, *access.instruction, "it follows a pointer that is not one of its arguments");
  }
  kernel.cooperates |= access.instruction->isVolatile();
  kernel.accesses.push_back(std::move(access));
}

void add_texture_access(KernelSummary& kernel, const TextureCall& texture) {
  const bool writes = texture.kind() == TextureCall::Kind::surface_write;
  MemoryAccess access{.instruction = &texture.call(),
                      .reads = !writes,
                      .writes = writes,
                      .is_through_texture = true,
                      .line = ir::source_line(texture.call())};
  for (const Value* source : texture.handle_sources()) {
    if (const auto* input = dyn_cast<Argument>(source)) {
      access.inputs.push_back(input->getArgNo());
    } else {
      access.is_anywhere = true;
      refuse(kernel, texture.call(),
             "it uses a texture or surface that is not one of its arguments");
    }
  }
  kernel.can_fail |= texture.may_trap();
  kernel.accesses.push_back(std::move(access));
}

void note_call(KernelSummary& kernel, CallInst& call) {
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&call);
  if (call.isInlineAsm()) {
    if (ir::has(call, ir::plain_arithmetic)) return;
    refuse(kernel, call, "it has inline assembly");
    kernel.touches_anything |= any_of(call.args(), [](const Use& operand) {
      return operand->getType()->isPointerTy() || operand->getType()->isIntegerTy(64);
    });
  } else if (const auto texture = TextureCall::of(call)) {
    add_texture_access(kernel, *texture);
  } else if (auto* fill = dyn_cast<MemIntrinsic>(&call)) {
    const auto* length = dyn_cast<ConstantInt>(fill->getLength());
    const std::int64_t size = length ? length->getSExtValue() : 0;
    if (isa<MemTransferInst>(fill)) add_access(kernel, {&call, 1, size, /*reads=*/true});
    add_access(kernel, {&call, 0, size, /*reads=*/false, /*writes=*/true});
  } else if (ir::has(call, ir::block_barrier | ir::warp_exchange | ir::lane_register | ir::fence)) {
    kernel.cooperates = true;
  } else if (ir::Wmma::of(call)) {
    refuse(kernel, call, "it has warp matrix operations");
    kernel.cooperates = true;
    if (call.mayReadOrWriteMemory()) {
      add_access(kernel, {&call, 0, 0, call.mayReadFromMemory(), call.mayWriteToMemory()});
    }
  } else if (call.getIntrinsicID() == Intrinsic::trap ||
             call.getCalledFunction()->getName() == "__assertfail") {
    kernel.can_fail = true;
  } else if (ir::has(call, ir::sleeps)) {
    refuse(kernel, call, "it may wait for other blocks");
  } else if (ir::has(call, ir::special_register | ir::exits)) {
    refuse(kernel, call, "it depends on when or where it runs");
  } else if (!call.getCalledFunction()->isDeclaration()) {
    refuse(kernel, call, "it is recursive");
    kernel.touches_anything = true;
  } else if (intrinsic ? !intrinsic->isAssumeLikeIntrinsic() &&
                             (call.mayReadOrWriteMemory() || call.isConvergent())
                       : call.mayReadOrWriteMemory()) {
    const StringRef name = call.getCalledFunction()->getName();
    refuse(kernel, call, "it calls " + (name == "vprintf" ? "printf" : name.str()));
    kernel.touches_anything = true;
  }
}

void note_instruction(KernelSummary& kernel, Instruction& instruction) {
  const auto size_of = [&](const Value* value) -> std::int64_t {
    return kernel.function.getDataLayout().getTypeStoreSize(value->getType());
  };
  const auto is_plain = [&](const Value* value) {
    return !instruction.isAtomic() && !instruction.isVolatile() &&
           value->getType()->isSingleValueType();
  };
  if (auto* call = dyn_cast<CallInst>(&instruction)) {
    note_call(kernel, *call);
  } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    add_access(kernel, {load, 0, size_of(load), true, false, is_plain(load)});
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    const Value* value = store->getValueOperand();
    add_access(kernel, {store, 1, size_of(value), false, true, is_plain(value)});
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    add_access(kernel, {&instruction, 0, size_of(instruction.getOperand(1)), true, true});
  } else if (isa<FenceInst>(instruction)) {
    kernel.cooperates = true;
  } else if (auto* local = dyn_cast<AllocaInst>(&instruction); local && !local->isStaticAlloca()) {
    refuse(kernel, instruction, "it allocates memory on its stack as it runs");
  }
}

void note_shared_memory(KernelSummary& kernel) {
  for (const GlobalVariable& global : kernel.function.getParent()->globals()) {
    if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED) continue;
    kernel.cooperates = true;
    const std::uint64_t bytes = global.getDataLayout().getTypeAllocSize(global.getValueType());
    kernel.shared_bytes += alignTo(bytes, std::max(Align(16), global.getAlign().valueOrOne()));
  }
}

void find_steps(KernelSummary& kernel) {
  LoopAnalyses analyses{kernel.function};
  ScalarEvolution& evolution = analyses.evolution;
  SCEVExpander expander(evolution, "step");
  for (const Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm()) continue;
    Instruction* before = loop->getLoopPreheader()->getTerminator();
    for (PHINode& phi : loop->getHeader()->phis()) {
      if (!evolution.isSCEVable(phi.getType())) continue;
      const auto* recurrence = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&phi));
      if (!recurrence || recurrence->getLoop() != loop || !recurrence->isAffine()) continue;
      const SCEV* step = recurrence->getStepRecurrence(evolution);
      if (evolution.containsAddRecurrence(step) || !expander.isSafeToExpandAt(step, before))
        continue;
      kernel.steps[&phi] = expander.expandCodeFor(step, step->getType(), before);
    }
  }
}

void find_early_exits(KernelSummary& kernel, bool (*is_meeting)(const Instruction&)) {
  SmallSetVector<BasicBlock*, 16> leads_to_meeting;
  for (BasicBlock* block : kernel.blocks) {
    if (any_of(*block, is_meeting)) leads_to_meeting.insert(block);
  }
  if (leads_to_meeting.empty()) return;
  for (std::size_t i = 0; i < leads_to_meeting.size(); ++i) {
    leads_to_meeting.insert_range(predecessors(leads_to_meeting[i]));
  }
  const Shapes shapes = block_shapes(kernel);
  const auto stays = [&](BasicBlock* next) { return leads_to_meeting.contains(next); };
  const auto leaves = [&](BasicBlock* next) {
    return !stays(next) && !isa<UnreachableInst>(next->getTerminator());
  };
  for (BasicBlock* block : leads_to_meeting) {
    Instruction* branch = block->getTerminator();
    const auto& step = shapes.flow().step_of(block);
    // A uniform branch parts threads too, if only some have come to it.
    const auto will_meet = [&](unsigned at) { return stays(shapes.flow().steps()[at].block); };
    if ((step.diverges || any_of(step.waiting.set_bits(), will_meet)) &&
        any_of(successors(block), stays) && any_of(successors(block), leaves)) {
      kernel.early_exits.push_back(
          {branch, is_meeting == is_block_barrier, ir::source_line(*branch)});
    }
  }
}

}  // namespace

Shapes block_shapes(const KernelSummary& kernel) {
  const auto rule = [](const Instruction& instruction, const Shapes&) -> std::optional<Shape> {
    const bool per_thread = instruction.isVolatile() || ir::traits_of(instruction) != 0;
    return per_thread ? std::optional(Shape::varying()) : std::nullopt;
  };
  const auto index = [&](unsigned axis) { return kernel.special(Register::thread_index, axis); };
  return {kernel.function, 1, rule, {index(0), index(1), index(2)}};
}

KernelSummary::KernelSummary(Function& function)
    : function(function), dominators(function), post_dominators(function), loops(dominators) {
  ReversePostOrderTraversal<Function*> order(&function);
  blocks.assign(order.begin(), order.end());
  if (containsIrreducibleCFG<const BasicBlock*>(order, loops)) {
    refuse(*this, *blocks.front()->getTerminator(), "it jumps into a loop");
  }
  find_steps(*this);
  for (BasicBlock* block : blocks) {
    for (Instruction& instruction : *block) note_instruction(*this, instruction);
  }
  // A kernel that waits counts on how many of its blocks run at once, which fusion may change.
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    if (const Wait wait = find_wait(*loop, dominators); wait && !wait.is_within_block)
      refuse(*this, *wait.access, "it may wait for other blocks");
  }
  note_shared_memory(*this);
  find_early_exits(*this, is_block_barrier);
  find_early_exits(*this, joins_lanes);
}

Argument* KernelSummary::special(Register which, unsigned dimension) const {
  return function.getArg(input_count() + 3 * static_cast<unsigned>(which) + dimension);
}

}  // namespace lanewise::analysis
