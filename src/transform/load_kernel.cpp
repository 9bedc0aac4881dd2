#include "transform/load_kernel.h"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>

#include "lanewise/error.h"

namespace lanewise::transform {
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
  return module;
}

}  // namespace lanewise::transform
