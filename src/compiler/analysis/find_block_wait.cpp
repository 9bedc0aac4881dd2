#include "analysis/find_block_wait.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include "ir/operations.h"
#include "ir/source_line.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

// Any of these, in a loop, makes the compiler load from memory afresh.
bool is_fence_or_sleep(const Instruction& instruction) {
  return isa<FenceInst>(instruction) || ir::has(instruction, ir::fence | ir::sleeps);
}

bool observes_other_blocks(const Instruction& instruction) {
  if (is_fence_or_sleep(instruction)) return true;
  if (ir::has(instruction, ir::observes)) return !instruction.use_empty();
  if (const auto* copy = dyn_cast<MemTransferInst>(&instruction)) return copy->isVolatile();
  if (instruction.use_empty() || !(instruction.isAtomic() || instruction.isVolatile()))
    return false;
  const Value* base = getUnderlyingObject(instruction.getOperand(0));
  return base->getType()->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED;
}

}  // namespace

std::string find_block_wait(const Module& module) {
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      if (observes_other_blocks(instruction)) return ir::source_line(instruction);
    }
  }
  return "";
}

}  // namespace lanewise::analysis
