#include "ir/block_memory.h"

namespace lanewise::ir {

using namespace llvm;

Constant* allocate_block_memory(Module& module, std::uint64_t bytes, const Twine& name) {
  auto* type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto* variable =
      new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                         name, nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  variable->setAlignment(Align(64));
  return ConstantExpr::getAddrSpaceCast(variable, PointerType::getUnqual(module.getContext()));
}

bool is_block_memory(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects);
  return all_of(objects, [](const Value* object) {
    return object->getType()->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  });
}

}  // namespace lanewise::ir
