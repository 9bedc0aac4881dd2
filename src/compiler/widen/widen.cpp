#include "widen/widen.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "ir/control_edits.h"
#include "widen/speculate.h"

namespace lanewise::widen {

using namespace llvm;
using Step = analysis::Linearization::Step;

namespace {

// A skipped block's values are unused by the lanes that go on, but no longer dominate their uses.
void restore_dominance(Function& function) {
  DominatorTree dominators(function);
  for (Instruction& definition : instructions(function)) {
    SmallVector<Use*> stranded;
    BasicBlock* root = definition.getParent();
    for (Use& use : definition.uses()) {
      if (dominators.dominates(&definition, use)) continue;
      stranded.push_back(&use);
      root = dominators.findNearestCommonDominator(root,
                                                   cast<Instruction>(use.getUser())->getParent());
    }
    if (stranded.empty()) continue;
    SSAUpdater updater;
    updater.Initialize(definition.getType(), "");
    updater.AddAvailableValue(root, PoisonValue::get(definition.getType()));
    updater.AddAvailableValue(definition.getParent(), &definition);
    for (Use* use : stranded) updater.RewriteUse(*use);
  }
}

// A rare case of one thread is rare in a tile too, and must not get the registers.
MDNode* weights_of_entering(BasicBlock& block) {
  const BasicBlock* before = block.getSinglePredecessor();
  if (!before || !is_rare_edge(*before, block)) return nullptr;
  return MDBuilder(block.getContext()).createUnlikelyBranchWeights();
}

// Emits the steps of the linearisation. The lanes that wait at a step, and the values that they
// bring for its phis, are held in variables that become SSA values at the end.
class FlowWidener {
 public:
  FlowWidener(LaneBuilder& builder, Function& result)
      : builder_(builder), flow_(builder.shapes.flow()), result_(result) {}

  void run() {
    builder_.SetInsertPoint(new_block());
    for (const Step& step : flow_.steps()) places_.push_back(make_place(step));
    builder_.CreateBr(places_.front().body);
    for (unsigned index = 0; index < places_.size(); ++index) {
      emit_gate(index);
      emit_body(index);
    }
  }

 private:
  struct Place {
    BasicBlock* gate = nullptr;  // skips the step if no lane waits at it
    BasicBlock* body = nullptr;
    Rows waiting;
  };

  BasicBlock* new_block() { return BasicBlock::Create(result_.getContext(), "", &result_); }

  Rows make_variables(Type* type, unsigned count) {
    return map_to_vector<4>(seq(count),
                            [&](unsigned) -> Value* { return ir::emit_variable(builder_, type); });
  }

  Rows load(const Rows& variables) {
    return map_to_vector<4>(variables, [&](Value* variable) -> Value* {
      return builder_.CreateLoad(cast<AllocaInst>(variable)->getAllocatedType(), variable);
    });
  }

  Place make_place(const Step& step) {
    Place place{.gate = new_block(), .body = new_block()};
    place.body->setName(step.block->getName());
    place.waiting = make_variables(builder_.every_lane(false)->getType(), builder_.tile.rows);
    for (Value* row : place.waiting) builder_.CreateStore(builder_.every_lane(false), row);
    if (step.ends_loop) return place;
    for (PHINode& phi : step.block->phis()) {
      arriving_[&phi] = make_variables(builder_.stored_type(&phi), builder_.row_count(&phi));
    }
    return place;
  }

  // Ends the lives of a step's variables, which would otherwise be carried round outer loops.
  void clear(unsigned index) {
    const Step& step = flow_.steps()[index];
    for (Value* row : places_[index].waiting) builder_.CreateStore(builder_.every_lane(false), row);
    if (step.ends_loop) return;
    for (PHINode& phi : step.block->phis()) {
      for (Value* row : arriving_[&phi]) {
        builder_.CreateStore(PoisonValue::get(builder_.stored_type(&phi)), row);
      }
    }
  }

  void go_to_earliest(const BitVector& waiting) {
    builder_.CreateBr(places_[waiting.find_first()].gate);
  }

  bool may_be_idle(unsigned index) const {
    const Step& step = flow_.steps()[index];
    if (!step.may_be_idle || step.waiting.none()) return false;
    // Lanes that only rejoin are all here, unless their start can be skipped and this step not.
    const BasicBlock* start = step.ends_loop ? nullptr : flow_.same_threads_as(step.block);
    return !start || flow_.step_of(start).waiting.find_first_in(0, index + 1) >= 0;
  }

  void emit_gate(unsigned index) {
    const Step& step = flow_.steps()[index];
    const Place& place = places_[index];
    builder_.SetInsertPoint(place.gate);
    if (!may_be_idle(index)) {
      builder_.CreateBr(place.body);
      return;
    }
    BasicBlock* skip = new_block();
    builder_.CreateCondBr(builder_.any(builder_.CreateOr(load(place.waiting))), place.body, skip,
                          weights_of_entering(*step.block));
    builder_.SetInsertPoint(skip);
    clear(index);
    go_to_earliest(step.waiting);
  }

  Rows active_lanes(unsigned index) {
    const Step& step = flow_.steps()[index];
    if (step.waiting.none()) return {};
    const BasicBlock* same = step.ends_loop ? nullptr : flow_.same_threads_as(step.block);
    return same ? masks_.lookup(same) : load(places_[index].waiting);
  }

  void emit_body(unsigned index) {
    const Step& step = flow_.steps()[index];
    builder_.SetInsertPoint(places_[index].body);
    builder_.mask = active_lanes(index);
    if (step.ends_loop) {
      clear(index);
      const Place& header = places_[flow_.index_of(step.block)];
      for (unsigned row = 0; row < builder_.tile.rows; ++row) {
        builder_.CreateStore(builder_.row_mask(row), header.waiting[row]);
      }
      builder_.CreateBr(header.body);
      return;
    }
    masks_[step.block] = builder_.mask;
    for (PHINode& phi : step.block->phis()) builder_.define(&phi, load(arriving_[&phi]));
    clear(index);
    for (Instruction& instruction : *step.block) {
      builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
      if (instruction.isTerminator()) {
        emit_terminator(step, instruction);
      } else if (!isa<PHINode>(instruction)) {
        builder_.widen(instruction);
      }
    }
  }

  void emit_terminator(const Step& step, Instruction& terminator) {
    auto* branch = dyn_cast<BranchInst>(&terminator);
    if (!branch && result_.getReturnType() != builder_.thread.getReturnType()) {
      builder_.CreateRet(builder_.vector(terminator.getOperand(0), 0));
    } else if (!branch) {
      builder_.copy(terminator, true, [&](Value* in) { return builder_.in_first_lane(in, 0); });
    } else if (step.diverges) {
      emit_divergent_branch(step, *branch);
    } else if (branch->isUnconditional()) {
      emit_uniform_edge(step, branch->getSuccessor(0));
    } else {
      std::array edges{new_block(), new_block()};
      builder_.CreateCondBr(builder_.in_first_lane(branch->getCondition(), 0), edges[0], edges[1],
                            branch->getMetadata(LLVMContext::MD_prof));
      for (unsigned side = 0; side < 2; ++side) {
        builder_.SetInsertPoint(edges[side]);
        emit_uniform_edge(step, branch->getSuccessor(side));
      }
    }
  }

  void emit_uniform_edge(const Step& step, BasicBlock* to) {
    unsigned target = send(step, to, [&](unsigned row) { return builder_.row_mask(row); });
    int earliest = step.waiting.find_first();
    bool is_next = earliest < 0 || target <= unsigned(earliest);
    builder_.CreateBr(is_next ? places_[target].body : places_[earliest].gate);
  }

  void emit_divergent_branch(const Step& step, BranchInst& branch) {
    Rows taken = map_to_vector<4>(seq(builder_.tile.rows), [&](unsigned row) {
      return builder_.CreateFreeze(builder_.vector(branch.getCondition(), row));
    });
    BitVector waiting = step.waiting;
    for (unsigned side = 0; side < 2; ++side) {
      waiting.set(send(step, branch.getSuccessor(side), [&](unsigned row) {
        Value* lanes = side == 0 ? taken[row] : builder_.CreateNot(taken[row]);
        return builder_.all_active() ? lanes : builder_.CreateAnd(builder_.mask[row], lanes);
      }));
    }
    go_to_earliest(waiting);
  }

  // Leaves some lanes waiting at a successor, with their values for its phis. Returns its step.
  unsigned send(const Step& step, BasicBlock* to, function_ref<Value*(unsigned)> lanes_of) {
    unsigned target = flow_.target_of(step.block, to);
    bool joins_others = step.waiting.test(target);
    Rows lanes = map_to_vector<4>(seq(builder_.tile.rows), lanes_of);
    Rows others = joins_others ? load(places_[target].waiting) : Rows{};
    for (auto [row, variable] : enumerate(places_[target].waiting)) {
      builder_.CreateStore(joins_others ? builder_.CreateOr(others[row], lanes[row]) : lanes[row],
                           variable);
    }
    for (PHINode& phi : to->phis()) {
      Value* incoming = phi.getIncomingValueForBlock(step.block);
      if (isa<UndefValue>(incoming)) continue;
      Rows before = joins_others ? load(arriving_[&phi]) : Rows{};
      for (auto [row, variable] : enumerate(arriving_[&phi])) {
        Value* value = builder_.is_scalar(&phi) ? builder_.in_first_lane(incoming, row)
                                                : builder_.vector(incoming, row);
        builder_.CreateStore(joins_others ? builder_.blend(lanes[row], value, before[row]) : value,
                             variable);
      }
    }
    return target;
  }

  LaneBuilder& builder_;
  const analysis::Linearization& flow_;
  Function& result_;
  std::vector<Place> places_;
  DenseMap<const PHINode*, Rows> arriving_;
  DenseMap<const BasicBlock*, Rows> masks_;
};

}  // namespace

Function* widen_function(LaneBuilder& builder, function_ref<void(Function&)> on_declaration) {
  Function& thread = builder.thread;
  Type* returned = thread.getReturnType();
  if (thread.getAttributes().hasRetAttr(varying_attribute)) returned = builder.widen(returned);
  const auto parameters = map_to_vector(
      thread.args(), [&](Argument& parameter) { return builder.stored_type(&parameter); });
  Function* result =
      Function::Create(FunctionType::get(returned, parameters, false), GlobalValue::InternalLinkage,
                       thread.getName() + ".tile", thread.getParent());
  if (on_declaration) on_declaration(*result);
  for (auto [from, to] : zip(thread.args(), result->args())) builder.define(&from, Rows{&to});
  FlowWidener(builder, *result).run();

  EliminateUnreachableBlocks(*result);
  ir::remove_unused_values(*result);
  restore_dominance(*result);
  ir::promote_variables(*result);
  return result;
}

}  // namespace lanewise::widen
