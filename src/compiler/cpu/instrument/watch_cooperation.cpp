#include "cpu/instrument/watch_cooperation.h"

#include "abi/check.h"
#include "abi/cpu.h"
#include "abi/grid_sync.h"
#include "cpu/instrument/companions.h"
#include "cpu/lower/lower_cooperation.h"
#include "ir/operations.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

StringRef callee_name(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

bool is_shuffle(const Value& value) { return ir::is_shuffle(ir::op_of(value)); }

bool computes_from_operands(const Instruction& instruction) {
  const auto* field = dyn_cast<ExtractValueInst>(&instruction);
  if (field && is_shuffle(*field->getAggregateOperand())) return field->getIndices()[0] == 0;
  return !instruction.getType()->isVoidTy() && !instruction.mayReadOrWriteMemory();
}

SmallSetVector<Value*, 16> find_shuffled(Function& function) {
  SmallSetVector<Value*, 16> shuffled;
  for (Instruction& instruction : instructions(function)) {
    if (is_shuffle(instruction)) shuffled.insert(&instruction);
  }
  for (std::size_t i = 0; i < shuffled.size(); ++i) {
    for (User* user : shuffled[i]->users()) {
      if (computes_from_operands(*cast<Instruction>(user))) shuffled.insert(user);
    }
  }
  return shuffled;
}

// The value that an instruction puts where other threads or the host can see it.
Value* published_by(Instruction& instruction) {
  if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) return update->getValOperand();
  auto* store = dyn_cast<StoreInst>(&instruction);
  if (!store || isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()))) return nullptr;
  return store->getValueOperand();
}

}  // namespace

void watch_cooperation(Function& function, Tables& tables) {
  const auto original = to_vector(make_pointer_range(instructions(function)));
  const auto shuffled = find_shuffled(function);
  IRBuilder<> builder(function.getContext());
  Companions taints(builder.getInt32Ty(), [&](IRBuilder<>& after, Value& value) -> Value* {
    if (is_shuffle(value)) return ir::call_runtime(after, abi::check_shuffled, after.getInt32Ty());
    Value* taint = after.getInt32(0);
    if (!shuffled.contains(&value)) return taint;
    for (Value* operand : cast<User>(value).operands()) {
      if (!shuffled.contains(operand)) continue;
      taint = after.CreateBinaryIntrinsic(Intrinsic::umax, taint, taints.of(operand));
    }
    return taint;
  });
  taints.build(function, [&](Instruction& each) { return shuffled.contains(&each); });

  for (Instruction* instruction : original) {
    builder.SetInsertPoint(instruction);
    const auto report = [&](const char* hook, Value* taint) {
      ir::call_runtime(builder, hook, builder.getVoidTy(), {tables.add_site(*instruction), taint});
    };
    const StringRef callee = callee_name(*instruction);
    if (is_shuffle(*instruction)) {
      report(abi::check_arrival, taints.of(instruction->getOperand(1)));
    } else if (is_cooperation(*instruction) || callee == protocol::grid_barrier_function ||
               callee == abi::clock || callee == "free") {
      report(abi::check_arrival, builder.getInt32(0));
    } else if (Value* value = published_by(*instruction); shuffled.contains(value)) {
      report(abi::check_taint, taints.of(value));
    }
  }
}

}  // namespace lanewise::cpu
