#include "cpu/vectorize/prepare/region_copy.h"

#include "ir/control_edits.h"
#include "passes/pipeline.h"

namespace lanewise::cpu {

using namespace llvm;

RegionCopy::RegionCopy(Function& thread, ArrayRef<BasicBlock*> starts, unsigned index,
                       SmallVector<Value*> arguments, ArrayRef<AllocaInst*> variables,
                       const Decided& decided) {
  IRBuilder<> builder(thread.getContext());
  auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
  types.append(3, builder.getInt32Ty());
  region_ = {Function::Create(FunctionType::get(builder.getInt1Ty(), types, false),
                              GlobalValue::InternalLinkage, "region", thread.getParent()),
             std::move(arguments)};
  for (auto [parameter, copy] : zip_first(thread.args(), function().args())) {
    AttrBuilder facts(thread.getContext(), parameter.getAttributes());
    copy.addAttrs(facts);
    map_[&parameter] = &copy;
  }
  const auto takes = [&](const BasicBlock* from, const BasicBlock* to) {
    return decided.lookup_or(from, const_cast<BasicBlock*>(to)) == to;
  };
  SetVector<BasicBlock*> blocks;
  blocks.insert(starts[index]);
  for (std::size_t next = 0; next < blocks.size(); ++next) {
    for (BasicBlock* successor : successors(blocks[next])) {
      if (!is_contained(starts, successor) && takes(blocks[next], successor))
        blocks.insert(successor);
    }
  }

  builder.SetInsertPoint(BasicBlock::Create(thread.getContext(), "", &function()));
  for (BasicBlock* block : blocks) map_[block] = CloneBasicBlock(block, map_, "", &function());
  for (AllocaInst* variable : variables) {
    if (Value* copy = map_.lookup(variable)) cast<Instruction>(copy)->eraseFromParent();
    map_[variable] = builder.CreateAlloca(variable->getAllocatedType());
  }
  builder.CreateBr(cast<BasicBlock>(map_[starts[index]]));
  last_ = BasicBlock::Create(thread.getContext(), "", &function());
  ReturnInst::Create(thread.getContext(), builder.getTrue(), last_);

  for (BasicBlock* original : blocks) {
    auto* copy = cast<BasicBlock>(map_[original]);
    for (PHINode& phi : copy->phis()) {
      phi.removeIncomingValueIf([&](unsigned in) {
        BasicBlock* from = phi.getIncomingBlock(in);
        return !blocks.contains(from) || !takes(from, original);
      });
    }
    if (BasicBlock* only = decided.lookup(original))
      ReplaceInstWithInst(copy->getTerminator(), BranchInst::Create(only));
    for (Instruction& instruction : *copy)
      RemapInstruction(&instruction, map_, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    const auto* next = find(starts, original->getSingleSuccessor());
    if (next == starts.end() && !succ_empty(original)) continue;
    copy->getTerminator()->eraseFromParent();
    exits_.push_back({BranchInst::Create(last_, copy), unsigned(next - starts.begin())});
  }
}

Region RegionCopy::finish() {
  // Later passes expect a return even in a region that never ends.
  if (pred_empty(last_)) {
    ReplaceInstWithInst(entry(), BranchInst::Create(entry()->getSuccessor(0), last_,
                                                    ConstantInt::getTrue(last_->getContext())));
  }
  ir::promote_variables(function());
  for (BasicBlock& block : make_early_inc_range(function())) MergeBlockIntoPredecessor(&block);
  // Starting at a cut can give a loop around it two ways in.
  passes::run_pipeline(function(), "dce,fix-irreducible");
  return region_;
}

}  // namespace lanewise::cpu
