#include "cuda/lower/place_memory.h"

#include "protocol/cuda.h"

namespace lanewise::cuda {

using namespace llvm;

void move_tables_to_global_memory(Module& module) {
  for (GlobalVariable& table : make_early_inc_range(module.globals())) {
    if (table.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_CONST || !table.isConstant() ||
        !table.hasDefinitiveInitializer()) {
      continue;
    }
    auto* moved = new GlobalVariable(
        module, table.getValueType(), true, GlobalValue::InternalLinkage, table.getInitializer(),
        "table", &table, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
    moved->setAlignment(table.getAlign());
    // The source reaches a variable through a generic pointer. Any other use keeps the original.
    for (User* user : make_early_inc_range(table.users())) {
      if (!isa<ConstantExpr>(user) || !isa<AddrSpaceCastOperator>(user)) continue;
      user->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(moved, user->getType()));
    }
  }
}

std::map<std::string, std::string> declare_constant_copies(Module& module) {
  std::map<std::string, std::string> names;
  for (GlobalVariable& global : module.globals()) {
    if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_CONST || global.hasLocalLinkage())
      continue;
    global.setComdat(nullptr);
    if (global.isConstant() && global.hasDefinitiveInitializer()) {
      global.setLinkage(GlobalValue::InternalLinkage);
      continue;
    }
    const std::string symbol = global.getName().str();
    global.setName(fmt::format("lanewise_constant_{}", names.size()));
    global.setLinkage(GlobalValue::ExternalLinkage);
    global.setInitializer(Constant::getNullValue(global.getValueType()));
    global.setExternallyInitialized(true);
    names[symbol] = global.getName();
  }
  return names;
}

void align_arrays(Module& module) {
  const Align widest_load(16);
  for (GlobalVariable& global : module.globals()) {
    if (isAligned(widest_load, module.getDataLayout().getTypeAllocSize(global.getValueType()))) {
      global.setAlignment(std::max(global.getAlign().valueOrOne(), widest_load));
    }
  }
}

std::uint64_t move_large_shared_memory(Module& module) {
  const DataLayout& layout = module.getDataLayout();
  SmallVector<std::pair<GlobalVariable*, std::uint64_t>> offsets;
  std::uint64_t bytes = 0;
  Align alignment(16);
  for (GlobalVariable& global : module.globals()) {
    if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED) continue;
    const Align own = layout.getValueOrABITypeAlignment(global.getAlign(), global.getValueType());
    alignment = std::max(alignment, own);
    offsets.emplace_back(&global, alignTo(bytes, own));
    if (global.isDeclaration()) continue;
    bytes = offsets.back().second + layout.getTypeAllocSize(global.getValueType());
  }
  if (bytes <= protocol::gpu_default_shared_bytes) return 0;

  bytes = alignTo(bytes, alignment);
  IRBuilder<> constants(module.getContext());
  auto* all = new GlobalVariable(module, ArrayType::get(constants.getInt8Ty(), 0), false,
                                 GlobalValue::ExternalLinkage, nullptr, "lanewise_shared", nullptr,
                                 GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  all->setAlignment(alignment);
  for (const auto& [global, offset] : offsets) {
    global->replaceAllUsesWith(
        constants.CreatePtrAdd(all, constants.getInt32(global->isDeclaration() ? bytes : offset)));
    global->eraseFromParent();
  }
  return bytes;
}

}  // namespace lanewise::cuda
