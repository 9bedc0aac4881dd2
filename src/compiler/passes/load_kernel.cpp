#include "passes/load_kernel.h"

#include <llvm/Bitcode/BitcodeReader.h>

#include "lanewise/error.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

void check(llvm::Error error) {
  if (error) throw InternalError("unreadable bitcode: " + toString(std::move(error)));
}

void read_reachable(Function& kernel) {
  SmallSetVector<Constant*, 32> reached;
  const auto reach_operands = [&](User& user) {
    for (Value* operand : user.operands()) {
      auto* constant = dyn_cast_or_null<Constant>(operand);
      if (constant && !isa<ConstantData>(constant)) reached.insert(constant);
    }
  };
  reached.insert(&kernel);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (auto* function = dyn_cast<Function>(reached[i])) {
      check(function->materialize());
      for (Instruction& instruction : instructions(function)) reach_operands(instruction);
    } else {
      reach_operands(*reached[i]);
    }
  }
}

// All `extern __shared__` arrays are the same memory, but to LLVM two variables never overlap.
void merge_dynamic_shared_memory(Module& module) {
  GlobalVariable* first = nullptr;
  for (GlobalVariable& array : make_early_inc_range(module.globals())) {
    array.removeDeadConstantUsers();
    if (array.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED || !array.isDeclaration() ||
        array.use_empty()) {
      continue;
    }
    if (!first) first = &array;
    if (first == &array) continue;
    first->setAlignment(std::max(first->getAlign().valueOrOne(), array.getAlign().valueOrOne()));
    array.replaceAllUsesWith(first);
    array.eraseFromParent();
  }
}

}  // namespace

std::unique_ptr<Module> open_bitcode(LLVMContext& context, std::string_view bitcode) {
  auto module = getLazyBitcodeModule(MemoryBufferRef(bitcode, "kernel"), context);
  check(module.takeError());
  return std::move(*module);
}

std::unique_ptr<Module> load_kernel(LLVMContext& context, std::string_view bitcode,
                                    const std::string& symbol) {
  return load_kernels(context, bitcode, symbol);
}

std::unique_ptr<Module> load_kernels(LLVMContext& context, std::string_view bitcode,
                                     ArrayRef<std::string> symbols) {
  std::unique_ptr<Module> module = open_bitcode(context, bitcode);
  for (const std::string& symbol : symbols) {
    Function* kernel = module->getFunction(symbol);
    if (!kernel) throw InternalError(fmt::format("the program has no kernel {}", symbol));
    read_reachable(*kernel);
    kernel->setLinkage(GlobalValue::ExternalLinkage);
  }
  for (Function& function : *module) {
    if (!function.isMaterializable()) continue;
    function.deleteBody();
    function.setComdat(nullptr);
  }
  for (const char* name : {"llvm.used", "llvm.compiler.used"}) {
    if (GlobalVariable* list = module->getNamedGlobal(name)) list->eraseFromParent();
  }
  check(module->materializeAll());
  merge_dynamic_shared_memory(*module);
  return module;
}

}  // namespace lanewise::passes
