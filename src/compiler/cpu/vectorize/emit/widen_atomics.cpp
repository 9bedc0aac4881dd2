// Atomic operations. Those on block memory need no lock, since one OS thread runs the whole block,
// and the lanes of a row that share an address make one operation between them.

#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "cpu/vectorize/emit/deferred_atomics.h"
#include "cpu/vectorize/emit/per_lane.h"
#include "cpu/vectorize/emit/row_access.h"
#include "cpu/vectorize/emit/vector_builder.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

Intrinsic::ID reduction_for(AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:
      return Intrinsic::vector_reduce_add;
    case AtomicRMWInst::And:
      return Intrinsic::vector_reduce_and;
    case AtomicRMWInst::Or:
      return Intrinsic::vector_reduce_or;
    case AtomicRMWInst::Xor:
      return Intrinsic::vector_reduce_xor;
    case AtomicRMWInst::Max:
      return Intrinsic::vector_reduce_smax;
    case AtomicRMWInst::Min:
      return Intrinsic::vector_reduce_smin;
    case AtomicRMWInst::UMax:
      return Intrinsic::vector_reduce_umax;
    case AtomicRMWInst::UMin:
      return Intrinsic::vector_reduce_umin;
    case AtomicRMWInst::FAdd:
      return Intrinsic::vector_reduce_fadd;
    default:
      return Intrinsic::not_intrinsic;
  }
}

// Applies the operation without a lock, and returns the old value.
Value* update_plainly(VectorBuilder& builder, AtomicRMWInst& atomic, Value* address,
                      Value* operand) {
  Value* old = builder.CreateAlignedLoad(atomic.getType(), address, atomic.getAlign());
  builder.CreateAlignedStore(buildAtomicRMWValue(atomic.getOperation(), builder, old, operand),
                             address, atomic.getAlign());
  return old;
}

bool is_unshared(VectorBuilder& builder, AtomicRMWInst& atomic) {
  return ir::is_block_memory(atomic.getPointerOperand()) &&
         builder.uses(&CodeChoices::private_atomics);
}

Value* update(VectorBuilder& builder, AtomicRMWInst& atomic, Value* address, Value* operand) {
  if (is_unshared(builder, atomic)) {
    return update_plainly(builder, atomic, address, operand);
  }
  if (is_deferred(atomic) && builder.uses(&CodeChoices::private_atomics)) {
    defer(builder, atomic, address, operand);
    return nullptr;
  }
  return builder.CreateAtomicRMW(atomic.getOperation(), address, operand, atomic.getAlign(),
                                 atomic.getOrdering());
}

bool can_combine(const VectorBuilder& builder, AtomicRMWInst& atomic) {
  if (builder.tile.width == 1 || !builder.shapes.of(atomic.getPointerOperand()).x.is_uniform() ||
      reduction_for(atomic.getOperation()) == Intrinsic::not_intrinsic) {
    return false;
  }
  // Regrouped floating-point sums would give old values that memory never held.
  Type* type = atomic.getType();
  return type->isIntegerTy() || (atomic.use_empty() && (type->isFloatTy() || type->isDoubleTy()));
}

Value* combine_row(VectorBuilder& builder, AtomicRMWInst& atomic, unsigned row) {
  Intrinsic::ID reduction = reduction_for(atomic.getOperation());
  Value* identity = getReductionIdentity(reduction, atomic.getType(), {});
  Value* operands =
      builder.blend(builder.row_mask(row), builder.vector(atomic.getValOperand(), row),
                    builder.vector(identity, row));
  Value* total = nullptr;
  if (reduction == Intrinsic::vector_reduce_fadd) {
    total = builder.CreateFAddReduce(identity, operands);
    cast<Instruction>(total)->setHasAllowReassoc(true);
  } else {
    total = builder.CreateUnaryIntrinsic(reduction, operands);
  }
  Value* old =
      update(builder, atomic, builder.in_first_lane(atomic.getPointerOperand(), row), total);
  if (atomic.use_empty()) return nullptr;

  // Each lane sees what the lanes before it left.
  AllocaInst* running = ir::emit_variable(builder, atomic.getType());
  builder.CreateStore(old, running);
  auto replay = [&](ArrayRef<Value*> in) {
    return update_plainly(builder, atomic, running, in[0]);
  };
  return for_each_lane(builder, row, builder.row_mask(row), atomic.getValOperand(),
                       atomic.getType(), replay, false);
}

Value* update_row(VectorBuilder& builder, AtomicRMWInst& atomic, unsigned row) {
  if (can_combine(builder, atomic) && builder.uses(&CodeChoices::private_atomics)) {
    return builder.if_row_active(row, [&] { return combine_row(builder, atomic, row); });
  }
  Value* lanes = builder.row_mask(row);
  RowAccess access(builder, atomic);
  bool is_private = is_unshared(builder, atomic);
  if (!is_private && !is_deferred(atomic))
    builder.remark(atomic, "this atomic takes a lock for each lane");
  if (is_private && access.is_contiguous() && (builder.all_active() || access.supports_masks())) {
    Value* old = access.load(row, lanes);
    Value* operand = builder.vector(atomic.getValOperand(), row);
    access.store(row, lanes, buildAtomicRMWValue(atomic.getOperation(), builder, old, operand));
    return old;
  }
  if (is_deferred(atomic) && builder.uses(&CodeChoices::private_atomics)) {
    defer_row(builder, atomic, [&](DeferredLane defer_lane) {
      const auto body = [&](ArrayRef<Value*> in) -> Value* {
        defer_lane(in[0], in[1]);
        return nullptr;
      };
      for_each_lane(builder, row, lanes, {access.pointer, atomic.getValOperand()},
                    builder.getVoidTy(), body, false);
    });
    return nullptr;
  }
  auto one_lane = [&](ArrayRef<Value*> in) { return update(builder, atomic, in[0], in[1]); };
  return for_each_lane(builder, row, lanes, {access.pointer, atomic.getValOperand()},
                       atomic.use_empty() ? builder.getVoidTy() : atomic.getType(), one_lane,
                       is_private);
}

}  // namespace

void widen_atomic(VectorBuilder& builder, Instruction& atomic) {
  if (isa<FenceInst>(atomic)) {
    builder.Insert(atomic.clone());
    return;
  }
  builder.define(&atomic, map_to_vector<4>(seq(builder.tile.rows), [&](unsigned row) {
    auto* update = dyn_cast<AtomicRMWInst>(&atomic);
    return update ? update_row(builder, *update, row)
                  : repeat_per_lane(builder, atomic, row, builder.row_mask(row));
  }));
}

}  // namespace lanewise::cpu
