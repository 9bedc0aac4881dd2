#include "fusion/model/building.h"

namespace lanewise::fusion {

using namespace llvm;

namespace {

Function& declare(Module& module, ArrayRef<llvm::Type*> parameters) {
  auto* type = FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, false);
  return *Function::Create(type, GlobalValue::ExternalLinkage, "", module);
}

}  // namespace

CallInst* read_register(IRBuilderBase& builder, analysis::Register which, unsigned axis) {
  return builder.CreateIntrinsic(register_reader(which, axis), {});
}

std::unique_ptr<Module> new_module(LLVMContext& context) {
  auto module = std::make_unique<Module>("fusion", context);
  module->setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  module->setDataLayout(module->getTargetTriple().computeDataLayout());
  return module;
}

Function& start_function(IRBuilderBase& builder, Module& module, ArrayRef<llvm::Type*> parameters) {
  Function& function = declare(module, parameters);
  function.setConvergent();
  function.setDoesNotThrow();
  LLVMContext& context = module.getContext();
  builder.SetInsertPoint(ReturnInst::Create(context, BasicBlock::Create(context, "", &function)));
  return function;
}

Function& move_body(Function& old, ArrayRef<llvm::Type*> parameters) {
  Function& function = declare(*old.getParent(), parameters);
  function.addFnAttrs(AttrBuilder(old.getContext(), old.getAttributes().getFnAttrs()));
  function.copyMetadata(&old, 0);
  function.takeName(&old);
  function.splice(function.begin(), &old);
  return function;
}

void emit_when(IRBuilderBase& builder, Value* condition, function_ref<void()> then) {
  if (!condition) return then();
  ir::emit_if(builder, condition, [&] {
    then();
    return nullptr;
  });
}

}  // namespace lanewise::fusion
