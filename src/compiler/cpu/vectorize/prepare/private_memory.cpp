#include "cpu/vectorize/prepare/private_memory.h"

#include <llvm/Analysis/Utils/Local.h>

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// False if the pointer is used for anything but aligned loads and stores.
bool collect_accesses(Value* pointer, SmallVectorImpl<Use*>& accesses) {
  return all_of(pointer->uses(), [&](Use& use) {
    auto* user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst>(user)) return collect_accesses(user, accesses);
    accesses.push_back(&use);
    bool is_address = isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1);
    return is_address && getLoadStoreAlignment(user) >=
                             user->getDataLayout().getTypeStoreSize(getLoadStoreType(user));
  });
}

std::uint64_t size_of(const Use* access) {
  auto* user = cast<Instruction>(access->getUser());
  return user->getDataLayout().getTypeStoreSize(getLoadStoreType(user));
}

Value* offset_of(IRBuilderBase& builder, Value* pointer) {
  auto* step = dyn_cast<GetElementPtrInst>(pointer);
  if (!step) return builder.getInt32(0);
  Value* own = emitGEPOffset(&builder, step->getDataLayout(), step, true);
  return builder.CreateAdd(offset_of(builder, step->getPointerOperand()),
                           builder.CreateTrunc(own, builder.getInt32Ty()));
}

void interleave(ArrayRef<Use*> accesses, Value* memory) {
  for (Use* access : accesses) {
    IRBuilder<> builder(cast<Instruction>(access->getUser()));
    Value* element =
        builder.CreateMul(offset_of(builder, access->get()), emit_index(builder, LaneOp::slots));
    Value* own =
        builder.CreateMul(emit_index(builder, LaneOp::slot), builder.getInt32(size_of(access)));
    Value* offset = builder.CreateSExt(builder.CreateAdd(element, own), builder.getInt64Ty());
    Value* before = access->get();
    access->set(builder.CreatePtrAdd(memory, offset));
    RecursivelyDeleteTriviallyDeadInstructions(before);
  }
}

void place(AllocaInst& local, unsigned slots, PrivateMemory where) {
  std::uint64_t size = alignTo(*local.getAllocationSize(local.getDataLayout()), local.getAlign());
  IRBuilder<> builder(&local);
  Value* memory =
      where == PrivateMemory::in_block
          ? ir::allocate_block_memory(*local.getModule(), size * slots, "local")
          : emit(builder, LaneOp::stack, local.getType(), builder.getInt64(size * slots));
  SmallVector<Use*> accesses;
  if (collect_accesses(&local, accesses) && all_equal(map_range(accesses, size_of)) &&
      size * slots <= INT32_MAX) {
    WeakVH unused = &local;
    interleave(accesses, memory);
    if (!unused) return;
  }
  Value* slot = builder.CreateZExt(emit_index(builder, LaneOp::slot), builder.getInt64Ty());
  ir::replace(local, builder.CreatePtrAdd(memory, builder.CreateMul(slot, builder.getInt64(size))));
}

}  // namespace

void place_private_memory(Function& function, unsigned slots, PrivateMemory where) {
  SmallVector<AllocaInst*> locals;
  for (Instruction& instruction : function.getEntryBlock()) {
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) locals.push_back(local);
  }
  for (AllocaInst* local : locals) place(*local, slots, where);
}

}  // namespace lanewise::cpu
