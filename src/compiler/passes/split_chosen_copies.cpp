#include "passes/split_chosen_copies.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir/control_edits.h"

namespace lanewise::passes {

using namespace llvm;

namespace {

// A longer struct would not stay in registers, and so would be copied twice.
constexpr std::uint64_t longest_struct = 256;

bool may_be_local(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects);
  return any_of(objects, IsaPred<AllocaInst>);
}

// Whether the source is a choice, and nothing is written between that and the copy.
bool follows_choice(MemCpyInst& copy) {
  auto* choice = dyn_cast<Instruction>(copy.getRawSource());
  const auto bytes = copy.getLengthInBytes();
  if (!isa_and_nonnull<PHINode, SelectInst>(choice) || choice->getParent() != copy.getParent() ||
      choice->getType()->getPointerAddressSpace() != 0 || copy.isVolatile() || !bytes ||
      bytes->ugt(longest_struct) || !may_be_local(choice)) {
    return false;
  }
  return std::none_of(choice->getIterator(), copy.getIterator(), [](const Instruction& between) {
    return between.mayHaveSideEffects() && !between.isLifetimeStartOrEnd();
  });
}

// Returns the new copies, one for each side.
SmallVector<MemCpyInst*> split(MemCpyInst& copy) {
  IRBuilder<> builder(&copy);
  AllocaInst* chosen = ir::emit_variable(
      builder, ArrayType::get(builder.getInt8Ty(), copy.getLengthInBytes()->getZExtValue()));
  chosen->setAlignment(copy.getSourceAlign().valueOrOne());
  SmallVector<MemCpyInst*> copies;
  const auto copy_before = [&](Instruction* place, Value* source) {
    builder.SetInsertPoint(place);
    builder.SetCurrentDebugLocation(copy.getDebugLoc());
    copies.push_back(cast<MemCpyInst>(builder.CreateMemCpy(chosen, chosen->getAlign(), source,
                                                           chosen->getAlign(), copy.getLength())));
  };
  auto* choice = cast<Instruction>(copy.getRawSource());
  if (auto* phi = dyn_cast<PHINode>(choice)) {
    for (auto [source, from] : zip(phi->incoming_values(), phi->blocks()))
      copy_before(from->getTerminator(), source);
  } else {
    std::array<Instruction*, 2> sides{};
    SplitBlockAndInsertIfThenElse(choice->getOperand(0), &copy, sides.data(), &sides[1]);
    for (auto [side, source] : zip(sides, drop_begin(choice->operands())))
      copy_before(side, source);
  }
  copy.setSource(chosen);
  if (choice->use_empty()) choice->eraseFromParent();
  return copies;
}

// A copy at the end of a block with another way out might read what that way does not.
bool has_plain_sides(const Value* choice) {
  const auto* phi = dyn_cast<PHINode>(choice);
  return !phi || all_of(phi->blocks(), [](const BasicBlock* from) { return succ_size(from) == 1; });
}

}  // namespace

bool split_chosen_copies(Function& function) {
  // Choices that lead round a loop to themselves would be split for ever.
  constexpr int max_nesting = 4;
  SmallVector<MemCpyInst*> copies;
  for (Instruction& instruction : instructions(function)) {
    if (auto* copy = dyn_cast<MemCpyInst>(&instruction)) copies.push_back(copy);
  }
  for (int depth = 0; depth < max_nesting; ++depth) {
    for (MemCpyInst* copy : std::exchange(copies, {})) {
      if (follows_choice(*copy) && has_plain_sides(copy->getRawSource()))
        append_range(copies, split(*copy));
    }
    if (copies.empty()) return depth > 0;
  }
  return true;
}

}  // namespace lanewise::passes
