#include "cuda/coarsen/tabulate_bytes.h"

#include "cuda/coarsen/coarsening_cost.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "widen/lane_ops.h"

namespace lanewise::cuda {

using namespace widen;
using namespace llvm;

namespace {

constexpr unsigned entries = 256;
constexpr unsigned least_cost = 20;
constexpr std::size_t max_tables = 4;

bool only_computes(const Instruction& instruction) {
  auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return !isa<LoadInst>(instruction) && isSafeToSpeculativelyExecute(&instruction);
  return call->doesNotAccessMemory() && !call->isConvergent() && !call->arg_empty() &&
         !lane_op(call);
}

// The values that depend on nothing but uniform parameters and at most one loaded byte.
class ByteFunctions {
 public:
  ByteFunctions(Function& function, unsigned uniform_parameters) {
    for (unsigned index = 0; index < uniform_parameters; ++index)
      bytes_[function.getArg(index)] = nullptr;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
      for (Instruction& instruction : *block) add(instruction);
    }
  }

  Value* byte_of(Value* value) const { return bytes_.lookup(value); }

  // Those of a byte that something else uses.
  SmallVector<Instruction*> results() const {
    SmallVector<Instruction*> found;
    for (const auto& [value, byte] : bytes_) {
      const std::uint64_t bits = value->getType()->getPrimitiveSizeInBits();
      if (byte && is_contained({8, 16, 32}, bits) &&
          any_of(value->users(), [&](User* user) { return !bytes_.contains(user); })) {
        found.push_back(cast<Instruction>(value));
      }
    }
    return found;
  }

  // The instructions that lead from the byte to a result, in an order in which they can run.
  SetVector<Instruction*> steps_to(Instruction* result) const {
    SetVector<Instruction*> steps;
    collect(result, steps);
    return steps;
  }

 private:
  void add(Instruction& instruction) {
    if (isa<LoadInst>(instruction) && instruction.getType()->isIntegerTy(8)) {
      bytes_[&instruction] = &instruction;
      return;
    }
    if (!only_computes(instruction)) return;
    Value* byte = nullptr;
    for (Value* operand : instruction.operands()) {
      if (!isa<Constant>(operand) && !bytes_.contains(operand)) return;
      Value* other = byte_of(operand);
      if (byte && other && other != byte) return;
      if (other) byte = other;
    }
    bytes_[&instruction] = byte;
  }

  void collect(Value* value, SetVector<Instruction*>& steps) const {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || byte_of(value) == value || steps.contains(instruction)) return;
    for (Value* operand : instruction->operands()) collect(operand, steps);
    steps.insert(instruction);
  }

  MapVector<Value*, Value*> bytes_;  // null for a value that is the same in all threads
};

Value* entry_of(IRBuilderBase& builder, Value* table, llvm::Type* type, Value* byte) {
  return builder.CreateInBoundsGEP(type, table, builder.CreateZExt(byte, builder.getInt64Ty()));
}

Value* thread_in_block(IRBuilderBase& builder, const Dim3& block) {
  auto read = [&](Intrinsic::ID id) { return builder.CreateIntrinsic(id, {}); };
  Value* row = builder.CreateAdd(
      builder.CreateMul(read(Intrinsic::nvvm_read_ptx_sreg_tid_z), builder.getInt32(block.y)),
      read(Intrinsic::nvvm_read_ptx_sreg_tid_y));
  return builder.CreateAdd(builder.CreateMul(row, builder.getInt32(block.x)),
                           read(Intrinsic::nvvm_read_ptx_sreg_tid_x));
}

Value* evaluate(IRBuilderBase& builder, const SetVector<Instruction*>& steps, Value* loaded,
                Value* byte) {
  DenseMap<Value*, Value*> copies{{loaded, byte}};
  for (Instruction* step : steps) {
    Instruction* copy = step->clone();
    copy->dropUBImplyingAttrsAndMetadata();
    for (Use& operand : copy->operands()) {
      auto* parameter = dyn_cast<Argument>(operand);
      operand = parameter ? builder.GetInsertBlock()->getParent()->getArg(parameter->getArgNo())
                          : copies.lookup_or(operand, operand.get());
    }
    copies[step] = builder.Insert(copy);
  }
  return copies[steps.back()];
}

}  // namespace

Function* tabulate_bytes(Function& logical, unsigned uniform_parameters, const Dim3& block) {
  const ByteFunctions functions(logical, uniform_parameters);
  auto results = filter_to_vector(functions.results(), [&](Instruction* result) {
    unsigned cost = 0;
    for (Instruction* step : functions.steps_to(result))
      cost += functions.byte_of(step) ? ir::operation_count(*step) : 0;
    return cost >= least_cost;
  });
  if (results.empty() || results.size() > max_tables) return nullptr;

  Module& module = *logical.getParent();
  auto tables = map_to_vector(results, [&](Instruction* result) {
    return ir::allocate_block_memory(
        module, entries * result->getType()->getPrimitiveSizeInBits() / 8, "table");
  });
  Function* fill =
      Function::Create(logical.getFunctionType(), GlobalValue::InternalLinkage, "fill", module);
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", fill));
  builder.SetInsertPoint(builder.CreateRet(builder.getTrue()));
  auto fill_entry = [&](Value* index) {
    Value* byte = builder.CreateTrunc(index, builder.getInt8Ty());
    for (auto [result, table] : zip(results, tables)) {
      builder.CreateStore(
          evaluate(builder, functions.steps_to(result), functions.byte_of(result), byte),
          entry_of(builder, table, result->getType(), byte));
    }
  };
  // In a block of more threads than entries, several write the same value.
  ir::emit_loop(builder, thread_in_block(builder, block), builder.getInt32(entries), block.volume(),
                fill_entry);
  builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, builder.getInt32(0));

  for (auto [result, table] : zip(results, tables)) {
    builder.SetInsertPoint(result);
    result->replaceAllUsesWith(builder.CreateLoad(
        result->getType(), entry_of(builder, table, result->getType(), functions.byte_of(result))));
  }
  SmallVector<WeakTrackingVH> unused(results.begin(), results.end());
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
  return fill;
}

}  // namespace lanewise::cuda
