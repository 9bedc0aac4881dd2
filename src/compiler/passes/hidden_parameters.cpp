#include "passes/hidden_parameters.h"

#include <llvm/IR/ReplaceConstant.h>

#include "lanewise/error.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

using Supplier = function_ref<Value*(Function& caller, unsigned index)>;

void redirect_call(CallInst& call, Function& callee, Supplier supply) {
  SmallVector<Value*> arguments(call.args());
  for (unsigned i = 0; arguments.size() < callee.arg_size(); ++i) {
    arguments.push_back(supply(*call.getFunction(), i));
  }
  CallInst* longer = IRBuilder<>(&call).CreateCall(&callee, arguments);
  longer->setCallingConv(call.getCallingConv());
  longer->setAttributes(call.getAttributes());
  longer->removeFnAttr(Attribute::Memory);
  call.replaceAllUsesWith(longer);
  call.eraseFromParent();
}

void replace(Function& old, Function& longer, Supplier supply) {
  for (User* user : make_early_inc_range(old.users())) {
    if (auto* call = dyn_cast<CallInst>(user)) redirect_call(*call, longer, supply);
  }
  old.replaceAllUsesWith(&longer);
  old.eraseFromParent();
}

}  // namespace

Function* move_to_longer_signature(Function& old, ArrayRef<Type*> types) {
  SmallVector<Type*> parameters(old.getFunctionType()->params());
  append_range(parameters, types);
  Function* longer = Function::Create(FunctionType::get(old.getReturnType(), parameters, false),
                                      old.getLinkage(), "", old.getParent());
  longer->copyAttributesFrom(&old);
  longer->copyMetadata(&old, 0);
  longer->takeName(&old);
  // What the function did to globals it now does through its parameters.
  longer->removeFnAttr(Attribute::Memory);
  longer->splice(longer->begin(), &old);
  for (auto [from, to] : zip(old.args(), longer->args())) {
    to.takeName(&from);
    from.replaceAllUsesWith(&to);
  }
  return longer;
}

Function& append_parameters(Function& kernel, ArrayRef<Type*> types) {
  if (types.empty()) return kernel;
  MapVector<Function*, Function*> replacements;
  for (Function& function : *kernel.getParent()) {
    if (!function.isDeclaration()) replacements[&function] = nullptr;
  }
  for (auto& [old, longer] : replacements) longer = move_to_longer_signature(*old, types);
  Function& result = *replacements[&kernel];
  for (auto [old, longer] : replacements) {
    replace(*old, *longer, [&](Function& caller, unsigned index) {
      return trailing_parameter(caller, types.size(), index);
    });
  }
  return result;
}

PassedValue pass_down(Module& module, function_ref<Value*(Function& kernel)> make) {
  PassedValue values;
  MapVector<Function*, Function*> replacements;
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    if (function.getCallingConv() == CallingConv::PTX_Kernel) {
      values[&function] = make(function);
    } else {
      replacements[&function] = nullptr;
    }
  }
  for (auto& [old, longer] : replacements) {
    longer = move_to_longer_signature(*old, PointerType::get(module.getContext(), 0));
    values[longer] = trailing_parameter(*longer, 1, 0);
  }
  for (auto [old, longer] : replacements) {
    replace(*old, *longer, [&](Function& caller, unsigned) { return values.lookup(&caller); });
  }
  return values;
}

Argument* trailing_parameter(Function& function, unsigned count, unsigned index) {
  return function.getArg(function.arg_size() - count + index);
}

void replace_global(GlobalVariable& global, function_ref<Value*(IRBuilder<>&)> compute) {
  convertUsersOfConstantsToInstructions({&global});
  DenseMap<Function*, Value*> addresses;
  for (Use& use : make_early_inc_range(global.uses())) {
    auto* user = dyn_cast<Instruction>(use.getUser());
    if (!user) {
      throw InternalError(
          fmt::format("a constant holds the address of {}", global.getName().str()));
    }
    Value*& address = addresses[user->getFunction()];
    if (!address) {
      IRBuilder<> builder(&*user->getFunction()->getEntryBlock().begin());
      builder.SetCurrentDebugLocation({});
      address = builder.CreateAddrSpaceCast(compute(builder), global.getType());
    }
    use.set(address);
  }
  global.eraseFromParent();
}

}  // namespace lanewise::passes
