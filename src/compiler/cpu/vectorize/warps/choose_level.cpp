#include "cpu/vectorize/warps/choose_level.h"

#include "ir/operations.h"
#include "ir/source_line.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace PatternMatch;
using analysis::Linearization;
using Starts = SmallVector<Instruction*>;

bool takes_mask(const Instruction& instruction) { return ir::has(instruction, ir::takes_mask); }

// What a matrix operation has become, which needs the whole warp and has no mask.
bool is_whole_warp_access(const Instruction& instruction) {
  return widen::lane_op(&instruction) >= widen::LaneOp::block_all;
}

// Visits what may run from the starts on, each once, and goes past what `visit` accepts.
void walk(Starts open, function_ref<bool(Instruction&)> visit) {
  for (SmallPtrSet<const Instruction*, 32> seen; !open.empty();) {
    Instruction* at = open.pop_back_val();
    while (at && seen.insert(at).second && visit(*at)) {
      if (at->isTerminator()) {
        for (BasicBlock* next : successors(at)) open.push_back(&next->front());
      }
      at = at->getNextNode();
    }
  }
}

// Where the others of a group may be, while some of its threads run this block.
Starts others_during(const Linearization& flow, const BasicBlock* block) {
  Starts places;
  for (const unsigned step : flow.step_of(block).waiting.set_bits())
    places.push_back(&flow.steps()[step].block->front());
  return places;
}

// Whether threads that skip the barrier may come to one later, and not just return.
bool may_part(const Linearization& flow, const Instruction& barrier) {
  bool found = false;
  walk(others_during(flow, barrier.getParent()), [&](Instruction& at) {
    found |= ir::is_barrier(at);
    return !found;
  });
  return found;
}

// Such a mask names lanes that were together when it was made.
bool comes_from_vote(const Value* mask, unsigned depth = 0) {
  constexpr unsigned max_depth = 6;
  const auto* instruction = dyn_cast<Instruction>(mask);
  if (!instruction || depth == max_depth) return false;
  if (isa<CallInst>(instruction)) {
    return is_contained({ir::Op::ballot, ir::Op::active_mask, ir::Op::match_any}, ir::op_of(*mask));
  }
  return !isa<LoadInst>(instruction) && any_of(instruction->operands(), [&](const Value* in) {
    return comes_from_vote(in, depth + 1);
  });
}

class Finder {
 public:
  Finder(Function& thread, const Dim3& block) : thread_(thread), block_(block) {}

  Cooperation run() {
    find_waiting_loops();
    find_parting_barriers();
    if (any_of(instructions(thread_), takes_mask)) find_split_operations();
    check_after_splits();
    result_.checked = checked_.takeVector();
    result_.may_split_warps = !after_splits_.empty();
    return std::move(result_);
  }

 private:
  const Linearization& warp_flow() {
    if (!warp_shapes_) warp_shapes_.emplace(widen::warp_shapes(thread_, block_));
    return warp_shapes_->flow();
  }

  void blame(const Instruction& at, std::string_view what) {
    if (result_.why_warps.empty())
      result_.why_warps = fmt::format("{}: {}", ir::source_line(at), what);
  }

  // Some of a warp's lanes may stop here while the others go on.
  void note_stop(Instruction& at) {
    const Starts others = others_during(warp_flow(), at.getParent());
    if (others.empty()) return;
    append_range(after_splits_, others);
    after_splits_.push_back(at.getNextNode() ? at.getNextNode() : &at);
  }

  void find_waiting_loops() {
    const DominatorTree dominators(thread_);
    const LoopInfo loops(dominators);
    for (const Loop* loop : loops.getLoopsInPreorder()) {
      const analysis::Wait wait = analysis::find_wait(*loop, dominators);
      if (!wait) continue;
      const bool has_barrier = any_of(loop->blocks(), [&](const BasicBlock* block) {
        return dominators.dominates(block, loop->getLoopLatch()) && any_of(*block, ir::is_barrier);
      });
      result_.loops.push_back({loop->getHeader(), wait, has_barrier});
      if (has_barrier) continue;
      blame(*wait.access,
            wait.polls ? "a loop waits for another thread" : "a loop may wait for another thread");
      note_stop(loop->getLoopPreheader()->back());
      note_stop(loop->getLoopLatch()->back());
    }
  }

  void find_parting_barriers() {
    if (none_of(instructions(thread_), ir::is_barrier)) return;
    const analysis::Shapes shapes = widen::block_shapes(thread_);
    for (Instruction& barrier : instructions(thread_)) {
      if (!ir::is_barrier(barrier) || !may_part(shapes.flow(), barrier)) continue;
      blame(barrier, "threads may meet at different barriers");
      if (!may_part(warp_flow(), barrier)) continue;
      barriers_split_warps_ = true;
      note_stop(barrier);
    }
  }

  // Since Volta, lanes meet in like operations with one mask, wherever each has come to one.
  void find_split_operations() {
    for (BasicBlock& block : thread_) {
      const Starts others = others_during(warp_flow(), &block);
      if (others.empty() || none_of(block, takes_mask)) continue;
      SmallVector<CallInst*> reached;
      walk(others, [&](Instruction& at) {
        if (takes_mask(at)) reached.push_back(cast<CallInst>(&at));
        return !ir::is_barrier(at);
      });
      SmallPtrSet<const Value*, 2> checked_masks;
      for (Instruction& operation : make_filter_range(block, takes_mask)) {
        auto& call = cast<CallInst>(operation);
        const bool is_first = !checked_masks.contains(ir::member_mask(call));
        if (none_of(reached, [&](CallInst* other) { return may_meet(call, *other, is_first); }))
          continue;
        blame(call, "a warp operation may meet lanes in another branch or iteration");
        checked_masks.insert(ir::member_mask(call));
        checked_.insert(&call);
        note_stop(call);
      }
    }
  }

  // Lanes that are only ahead or behind on the same path stay together once they have met.
  bool may_meet(CallInst& own, CallInst& other, bool is_first) {
    const Value* a = ir::member_mask(own);
    const Value* b = ir::member_mask(other);
    const bool is_voted = comes_from_vote(a) || comes_from_vote(b);
    if (ir::op_of(own) != ir::op_of(other) ||
        (a != b && (is_voted || (isa<Constant>(a) && isa<Constant>(b))))) {
      return false;
    }
    return (is_first && !is_voted) || !follows(other.getParent(), own.getParent());
  }

  // Within one iteration of every loop.
  bool follows(const BasicBlock* later, const BasicBlock* earlier) {
    const Linearization& flow = warp_flow();
    BitVector reached(flow.steps().size());
    reached.set(flow.index_of(earlier));
    for (int index = reached.find_first(); index >= 0; index = reached.find_next(index)) {
      const auto& step = flow.steps()[index];
      if (step.ends_loop) continue;
      for (BasicBlock* next : successors(step.block)) reached.set(flow.target_of(step.block, next));
    }
    return reached[flow.index_of(later)];
  }

  // Lanes that have come apart must find each other again at their next warp operation.
  void check_after_splits() {
    SmallVector<Instruction*> accesses;
    walk(after_splits_, [&](Instruction& at) {
      if (ir::is_barrier(at)) return barriers_split_warps_;
      if (is_whole_warp_access(at)) accesses.push_back(&at);
      if (!takes_mask(at)) return !is_whole_warp_access(at);
      auto& call = cast<CallInst>(at);
      if (!follows_check(call)) checked_.insert(&call);
      return !match(ir::member_mask(call).get(), m_AllOnes()) ||
             warp_flow().step_of(call.getParent()).waiting.any();
    });
    for (Instruction* access : accesses) {
      IRBuilder<> builder(access);
      checked_.insert(
          builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {builder.getInt32(~0U)}));
    }
  }

  bool follows_check(CallInst& call) const {
    for (Instruction* at = call.getPrevNode(); at && !ir::is_barrier(*at); at = at->getPrevNode()) {
      auto* earlier = dyn_cast<CallInst>(at);
      if (checked_.contains(earlier) &&
          ir::member_mask(*earlier).get() == ir::member_mask(call).get())
        return true;
    }
    return false;
  }

  Function& thread_;
  const Dim3& block_;
  std::optional<analysis::Shapes> warp_shapes_;
  Cooperation result_;
  SetVector<CallInst*, SmallVector<CallInst*>> checked_;
  Starts after_splits_;
  bool barriers_split_warps_ = false;
};

}  // namespace

Cooperation find_cooperation(Function& thread, const Dim3& block) {
  return Finder(thread, block).run();
}

}  // namespace lanewise::cpu
