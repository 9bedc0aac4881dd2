#include "fusion/emit/copy_code.h"

#include "passes/debug_info.h"

namespace lanewise::fusion {

using namespace llvm;

Value* Importer::materialize(Value* value) {
  if (const auto* function = dyn_cast<Function>(value)) {
    return module_
        .getOrInsertFunction(function->getName(), function->getFunctionType(),
                             function->getAttributes())
        .getCallee();
  }
  const auto* variable = dyn_cast<GlobalVariable>(value);
  if (!variable) return nullptr;
  if (GlobalVariable* known = variables_.lookup(variable)) return known;
  auto* copy =
      new GlobalVariable(module_, variable->getValueType(), variable->isConstant(),
                         GlobalValue::ExternalLinkage, nullptr, variable->getName(), nullptr,
                         GlobalValue::NotThreadLocal, variable->getAddressSpace());
  copy->setAlignment(variable->getAlign());
  variables_[variable] = copy;
  if (variable->hasInitializer()) {
    ValueToValueMapTy map;
    copy->setInitializer(MapValue(variable->getInitializer(), map, RF_None, nullptr, this));
    copy->setLinkage(GlobalValue::InternalLinkage);
  }
  return copy;
}

CodeCopy::CodeCopy(IRBuilderBase& builder, Importer& importer, const Function& source,
                   ArrayRef<Value*> arguments)
    : importer_(importer) {
  BasicBlock* before = builder.GetInsertBlock();
  Function& function = *before->getParent();
  if (passes::keeps_lines(*source.getParent())) passes::keep_lines(*function.getParent());
  exit_ = before->splitBasicBlock(builder.GetInsertPoint());
  for (const auto [parameter, argument] : zip_equal(source.args(), arguments)) {
    map_[&parameter] = argument;
  }
  for (const BasicBlock& block : source) {
    BasicBlock* copy = CloneBasicBlock(&block, map_);
    copy->insertInto(&function, exit_);
    map_[&block] = twins_[&block] = copy;
    for (const auto [from, to] : zip(block, *copy)) twins_[&from] = &to;
  }
  ValueMapper mapper(map_, RF_NoModuleLevelChanges, nullptr, &importer);
  for (const Instruction& original : instructions(source)) {
    Instruction& copy = twin(original);
    mapper.remapInstruction(copy);
    if (isa<AllocaInst>(copy)) copy.moveBefore(function.getEntryBlock().begin());
    if (isa<ReturnInst>(copy)) ReplaceInstWithInst(&copy, BranchInst::Create(exit_));
  }
  before->getTerminator()->setSuccessor(0, &twin(source.getEntryBlock()));
  builder.SetInsertPoint(exit_, exit_->begin());
}

Value* CodeCopy::operator[](const Value* original) {
  return MapValue(original, map_, RF_NoModuleLevelChanges, nullptr, &importer_);
}

}  // namespace lanewise::fusion
