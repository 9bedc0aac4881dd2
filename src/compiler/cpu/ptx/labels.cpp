#include "cpu/ptx/labels.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/control_edits.h"
#include "ir/rewrite.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// What fills the register of an operand such as "+r"; null for a mere output.
StoreInst* input_of(const Labels::Operands& operands, const LoadInst& output) {
  const auto* found = find_if(operands.inputs, [&](const StoreInst* input) {
    return input->getPointerOperand() == output.getPointerOperand();
  });
  return found == operands.inputs.end() ? nullptr : *found;
}

}  // namespace

// A branch from one asm statement into another. `known` is the dominators as Clang saw them.
class Labels::Jump {
 public:
  Jump(ArrayRef<Operands> statements, const Place& branch, const Place& label,
       const DominatorTree& known)
      : statements_(statements), branch_(branch), label_(label), known_(known) {}

  // Each round would start again from the value that the operand had before the loop.
  void check_loop() const {
    for (std::size_t index = label_.statement + 1; index <= branch_.statement; ++index) {
      const Operands& each = statements_[index];
      if (none_of(each.outputs, [&](LoadInst* output) { return input_of(each, *output); }))
        continue;
      ir::refuse(*end(), "a '+' operand in a loop that spans several asm statements");
    }
  }

  void fill_inputs_of_label() {
    for (StoreInst* input : statements_[label_.statement].inputs) {
      if (!known_.dominates(input, end()))
        store(input->getValueOperand(), input->getPointerOperand());
    }
  }

  bool skips(const Instruction& value) const {
    return known_.dominates(&value, label_.block) && !known_.dominates(&value, end());
  }

  void store(Value* value, Value* variable) {
    Value* copy = compute(value);
    IRBuilder<>(end()).CreateStore(copy, variable);
  }

 private:
  Instruction* end() const { return branch_.block->getTerminator(); }

  Value* compute(Value* value) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || known_.dominates(instruction, end())) return value;
    if (Value* copy = copies_.lookup(value)) return copy;
    Value* copy = compute_again(*instruction);
    return copies_[value] = copy;
  }

  Value* compute_again(Instruction& instruction) {
    for (auto [index, operands] : enumerate(statements_)) {
      if (index == branch_.statement || !is_contained(operands.outputs, &instruction)) continue;
      StoreInst* input = input_of(operands, cast<LoadInst>(instruction));
      return input ? compute(input->getValueOperand())
                   : Constant::getNullValue(instruction.getType());
    }
    if (!isSafeToSpeculativelyExecute(&instruction)) {
      ir::refuse(*end(), "a branch between asm statements over a value that is used afterwards");
    }
    const auto operands =
        map_to_vector(instruction.operands(), [&](Value* operand) { return compute(operand); });
    Instruction* copy = instruction.clone();
    for (auto [use, operand] : zip(copy->operands(), operands)) use.set(operand);
    copy->insertBefore(end()->getIterator());
    return copy;
  }

  ArrayRef<Operands> statements_;
  const Place& branch_;
  const Place& label_;
  const DominatorTree& known_;
  DenseMap<Value*, Value*> copies_;
};

void Labels::add_label(StringRef name, BasicBlock* block) {
  labels_.push_back({name.str(), block, statements_.size() - 1, scopes_});
}

void Labels::add_branch(StringRef name, BasicBlock* edge) {
  branches_.push_back({name.str(), edge, statements_.size() - 1, scopes_});
}

// The innermost one. Among equals the branch's own statement wins, since every "%=" is the same
// here.
const Labels::Place& Labels::label_of(const Place& branch) const {
  SmallVector<const Place*> visible;
  for (const Place& label : labels_) {
    if (label.name == branch.name &&
        (label.scopes.empty() || is_contained(branch.scopes, label.scopes.back()))) {
      visible.push_back(&label);
    }
  }
  const auto rank = [&](const Place* label) {
    return std::pair(label->scopes.size(), label->statement == branch.statement);
  };
  std::ranges::sort(visible, std::greater(), rank);
  if (visible.empty() || (visible.size() > 1 && rank(visible[0]) == rank(visible[1]))) {
    ir::refuse(*branch.block->getTerminator(),
               fmt::format("a branch to the {} label '{}' in inline PTX",
                           visible.empty() ? "unknown" : "repeated", branch.name));
  }
  return *visible.front();
}

void Labels::connect(Function& function) const {
  if (branches_.empty()) return;
  const DominatorTree known(function);
  std::vector<Jump> jumps;
  for (const Place& branch : branches_) {
    const Place& label = label_of(branch);
    ReplaceInstWithInst(branch.block->getTerminator(), BranchInst::Create(label.block));
    if (label.statement == branch.statement) continue;
    Jump& jump = jumps.emplace_back(statements_, branch, label, known);
    jump.check_loop();
    jump.fill_inputs_of_label();
  }
  if (jumps.empty()) return;

  // What one jump computes may need a value that another skips.
  const DominatorTree actual(function);
  MapVector<Instruction*, AllocaInst*> variables;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Instruction* value : to_vector(make_pointer_range(instructions(function)))) {
      if (variables.contains(value) ||
          all_of(value->uses(), [&](const Use& use) { return actual.dominates(value, use); })) {
        continue;
      }
      IRBuilder<> builder(value);
      AllocaInst* variable = variables[value] = ir::emit_variable(builder, value->getType());
      for (Jump& jump : jumps) {
        if (jump.skips(*value)) jump.store(value, variable);
      }
      has_grown = true;
    }
  }
  for (auto [value, variable] : variables) ir::replace(*variable, DemoteRegToStack(*value));
}

}  // namespace lanewise::cpu::ptx
