#include "cuda/order/load_before_divisions.h"

#include "ir/block_memory.h"
#include "passes/slow_choices.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

constexpr std::uint64_t most_early_bytes = 192;
constexpr unsigned longest_address = 12;

// Moves a value, and the arithmetic that it needs, in front of an instruction of its block.
class Mover {
 public:
  explicit Mover(Instruction& front) : front_(front) {}

  bool can_move(Value* value, unsigned depth = 0) const {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!is_behind(instruction)) return true;
    return depth < longest_address && !instruction->mayReadOrWriteMemory() &&
           !passes::is_root_or_division(instruction) && isSafeToSpeculativelyExecute(instruction) &&
           all_of(instruction->operands(), [&](Value* in) { return can_move(in, depth + 1); });
  }

  void move(Value* value) const {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!is_behind(instruction)) return;
    for (Value* operand : instruction->operands()) move(operand);
    instruction->moveBefore(front_.getIterator());
  }

 private:
  bool is_behind(const Instruction* instruction) const {
    return instruction && instruction->getParent() == front_.getParent() &&
           !instruction->comesBefore(&front_);
  }

  Instruction& front_;
};

bool is_from_global_memory(const LoadInst& load) {
  const Value* object = getUnderlyingObject(load.getPointerOperand());
  const auto* parameter = dyn_cast<Argument>(object);
  return !isa<AllocaInst, GlobalVariable>(object) && !(parameter && parameter->hasByValAttr()) &&
         !ir::is_block_memory(load.getPointerOperand());
}

}  // namespace

void load_before_divisions(Function& function) {
  for (BasicBlock& block : function) {
    Instruction* division = nullptr;
    std::uint64_t bytes = 0;
    for (Instruction& instruction : make_early_inc_range(block)) {
      if (instruction.mayHaveSideEffects() || bytes >= most_early_bytes) {
        division = nullptr;
        bytes = 0;
      }
      if (!division && passes::is_root_or_division(&instruction)) division = &instruction;
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (!division || !load || !load->isSimple() || !is_from_global_memory(*load)) continue;
      const Mover mover(*division);
      if (!mover.can_move(load->getPointerOperand())) continue;
      mover.move(load);
      bytes += function.getDataLayout().getTypeStoreSize(load->getType());
    }
  }
}

}  // namespace lanewise::cuda
