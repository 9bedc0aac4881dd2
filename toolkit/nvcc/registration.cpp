#include "nvcc/registration.h"

#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "frontend/generate_unit.h"

namespace lanewise::nvcc {
namespace {

using namespace llvm;

constexpr int earliest_priority = 101;  // that is not the system's

// Clang's own registration is for NVIDIA's runtime, and runs after the source's constructors.
void remove_clangs_registration(Module& module) {
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    if (alias.getName().starts_with("__fatbinwrap")) alias.eraseFromParent();
  }
  for (const char* name : {"__cuda_module_ctor", "__cuda_module_dtor"}) {
    Function* function = module.getFunction(name);
    if (!function) continue;
    function->dropAllReferences();
    ReturnInst::Create(module.getContext(), BasicBlock::Create(module.getContext(), "", function));
  }
  for (GlobalVariable& global : module.globals()) {
    if (global.getSection().contains("nv_") || global.getSection().starts_with(".nvFat")) {
      global.setSection("");
    }
  }
}

void redirect_managed_variables(Module& module, const Function* listing) {
  PointerType* pointer = PointerType::get(module.getContext(), 0);
  for (GlobalVariable& shadow : module.globals()) {
    if (shadow.getSection() != frontend::managed_section) continue;
    shadow.setSection("");
    convertUsersOfConstantsToInstructions({&shadow});
    const FunctionCallee find = module.getOrInsertFunction("__lanewise_managed", pointer, pointer);
    DenseMap<Instruction*, Value*> addresses;
    for (Use* use : to_vector(make_pointer_range(shadow.uses()))) {
      auto* user = dyn_cast<Instruction>(use->getUser());
      if (!user || user->getFunction() == listing) continue;
      if (auto* phi = dyn_cast<PHINode>(user)) user = phi->getIncomingBlock(*use)->getTerminator();
      Value*& address = addresses[user];
      if (!address) {
        CallInst* call = IRBuilder<>(user).CreateCall(find, &shadow);
        call->setDoesNotAccessMemory();
        call->setDoesNotThrow();
        call->addFnAttr(Attribute::WillReturn);
        address = call;
      }
      use->set(address);
    }
  }
}

// With a host symbol for each of the device's, the system's linker takes the members of an archive
// that only device code needs, and reports what nobody defines.
void mirror_symbols(Module& module, const DeviceCode& code) {
  llvm::Type* byte = llvm::Type::getInt8Ty(module.getContext());
  const auto mirror = [&](const std::string& name, Constant* value) {
    auto* global = new GlobalVariable(
        module, byte, true, value ? GlobalValue::WeakAnyLinkage : GlobalValue::ExternalLinkage,
        value, name + ".device");
    global->setVisibility(GlobalValue::HiddenVisibility);
    return global;
  };
  for (const std::string& name : code.defined) mirror(name, ConstantInt::get(byte, 0));
  for (const std::string& name : code.undefined) {
    GlobalVariable* needed = mirror(name, nullptr);
    appendToUsed(module, new GlobalVariable(module, needed->getType(), true,
                                            GlobalValue::PrivateLinkage, needed));
  }
}

Function* add_function(Module& module, StringRef name, IRBuilder<>& builder) {
  Function* function = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, name, module);
  builder.SetInsertPoint(ReturnInst::Create(module.getContext(),
                                            BasicBlock::Create(module.getContext(), "", function)));
  return function;
}

}  // namespace

void register_device_code(Module& module, const DeviceCode& code) {
  Function* listing = module.getFunction("__cuda_register_globals");
  remove_clangs_registration(module);
  redirect_managed_variables(module, listing);
  mirror_symbols(module, code);
  if (!listing && code.defined.empty()) return;

  IRBuilder<> builder(module.getContext());
  PointerType* pointer = builder.getPtrTy();
  Constant* bytes = ConstantDataArray::getString(module.getContext(), code.bytes, false);
  auto* embedded = new GlobalVariable(module, bytes->getType(), true, GlobalValue::InternalLinkage,
                                      bytes, "lanewise.program");
  embedded->setSection(".lanewise");
  GlobalVariable* library = module.getOrInsertGlobal("__dso_handle", builder.getInt8Ty());
  library->setVisibility(GlobalValue::HiddenVisibility);

  appendToGlobalCtors(module, add_function(module, "lanewise.register", builder),
                      earliest_priority);
  builder.CreateCall(
      module.getOrInsertFunction("__lanewise_register", builder.getVoidTy(), pointer, pointer),
      {embedded, library});
  if (listing) builder.CreateCall(listing, embedded);

  appendToGlobalDtors(module, add_function(module, "lanewise.unregister", builder),
                      earliest_priority);
  builder.CreateCall(
      module.getOrInsertFunction("__lanewise_unregister", builder.getVoidTy(), pointer), embedded);
}

}  // namespace lanewise::nvcc
