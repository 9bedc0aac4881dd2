#include "cpu/vectorize/emit/deferred_atomics.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "abi/totals.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

constexpr StringRef deferred_to = "lanewise.deferred_to";  // the parameter's number, and its table
constexpr unsigned capacity = 4096;
constexpr unsigned slots = 2 * capacity;
constexpr std::size_t max_tables = 4;

// A sparse set (Briggs and Torczon, 1993), which needs no clearing: an entry's number counts only
// if it is below the count and the entry names the same offset.
class Table {
 public:
  static constexpr std::uint64_t copy_at = 8;  // of the pointer to a private copy of the buffer
  static constexpr std::uint64_t numbers_at = 64;
  static constexpr std::uint64_t offsets_at = numbers_at + 2ULL * slots;
  static constexpr std::uint64_t totals_at = offsets_at + 4ULL * capacity;

  Table(IRBuilder<>& builder, const AtomicRMWInst& atomic)
      : builder_(builder), atomic_(atomic), type_(atomic.getType()) {
    const MDNode& mark = *atomic.getMetadata(deferred_to);
    buffer_ = builder.GetInsertBlock()->getParent()->getArg(
        mdconst::extract<ConstantInt>(mark.getOperand(0))->getZExtValue());
    memory_ = mdconst::extract<Constant>(mark.getOperand(1));
  }

  void clear() const {
    builder_.CreateStore(builder_.getInt32(0), memory_);
    builder_.CreateStore(Constant::getNullValue(builder_.getPtrTy()), copy_slot());
  }

  // The private copy of the buffer, which is null until the table is full.
  Value* copy() const {
    if (!total_type()) return nullptr;
    return builder_.CreateLoad(builder_.getPtrTy(), copy_slot());
  }

  void add_to_copy(Value* copy, Value* address, Value* operand) const {
    Value* offset = builder_.CreatePtrDiff(builder_.getInt8Ty(), address, buffer_);
    const auto accumulate = [&]() -> Value* {
      Value* total = builder_.CreatePtrAdd(copy, offset);
      Value* old = builder_.CreateLoad(type_, total);
      Value* sum = type_->isIntegerTy()
                       ? buildAtomicRMWValue(atomic_.getOperation(), builder_, old, operand)
                       : builder_.CreateFNeg(builder_.CreateFSub(operand, old));
      builder_.CreateStore(sum, total);
      // A total that is not zero has its mark already.
      Value* marks = builder_.CreatePtrAdd(copy, builder_.getInt64(abi::totals_bytes));
      Value* bits =
          builder_.CreateBitCast(old, builder_.getIntNTy(type_->getPrimitiveSizeInBits()));
      return ir::emit_if(builder_, builder_.CreateIsNull(bits), [&] {
        builder_.CreateStore(builder_.getInt8(1),
                             builder_.CreatePtrAdd(
                                 marks, builder_.CreateLShr(offset, Log2_32(abi::bytes_per_mark))));
        return nullptr;
      });
    };
    ir::emit_if(builder_, builder_.CreateICmpULT(offset, builder_.getInt64(abi::totals_bytes)),
                accumulate, [&] { return apply(address, operand); });
  }

  // A sum asks for a private copy of the buffer once the table is full.
  void ask_for_copy_if_full() const {
    ir::emit_if(
        builder_, builder_.CreateICmpEQ(count(), builder_.getInt32(capacity)),
        [&] {
          Value* copy =
              ir::call_runtime(builder_, abi::private_totals, builder_.getPtrTy(),
                               {buffer_, builder_.getInt32(std::uint32_t(*total_type()))});
          builder_.CreateStore(copy, copy_slot());
          return nullptr;
        },
        {}, MDBuilder(builder_.getContext()).createUnlikelyBranchWeights());
  }

  void add(Value* address, Value* operand) const {
    llvm::Type* word = builder_.getInt32Ty();
    Value* offset = builder_.CreateSub(builder_.CreatePtrToInt(address, word),
                                       builder_.CreatePtrToInt(buffer_, word));
    Value* element = builder_.CreateLShr(offset, Log2_64(type_->getPrimitiveSizeInBits() / 8));
    Value* slot = at(numbers_at, builder_.getInt16Ty(), builder_.CreateAnd(element, slots - 1));
    Value* number = builder_.CreateAnd(
        builder_.CreateZExt(builder_.CreateLoad(builder_.getInt16Ty(), slot), word), capacity - 1);
    Value* used = count();
    Value* is_there = builder_.CreateAnd(
        builder_.CreateICmpULT(number, used),
        builder_.CreateICmpEQ(builder_.CreateLoad(word, at(offsets_at, word, number)), offset));
    auto accumulate = [&]() -> Value* {
      const auto operation = atomic_.getOperation() == AtomicRMWInst::Sub ? AtomicRMWInst::Add
                                                                          : atomic_.getOperation();
      Value* total = at(totals_at, type_, number);
      builder_.CreateStore(
          buildAtomicRMWValue(operation, builder_, builder_.CreateLoad(type_, total), operand),
          total);
      return nullptr;
    };
    auto append = [&]() -> Value* {
      builder_.CreateStore(builder_.CreateTrunc(used, builder_.getInt16Ty()), slot);
      builder_.CreateStore(offset, at(offsets_at, word, used));
      builder_.CreateStore(operand, at(totals_at, type_, used));
      builder_.CreateStore(builder_.CreateAdd(used, builder_.getInt32(1)), memory_);
      return nullptr;
    };
    ir::emit_if(builder_, is_there, accumulate, [&] {
      return ir::emit_if(builder_, builder_.CreateICmpULT(used, builder_.getInt32(capacity)),
                         append, [&] { return apply(address, operand); });
    });
  }

  void apply_all() const {
    Value* used = count();
    ir::emit_if(builder_, builder_.CreateIsNotNull(used), [&] {
      ir::emit_loop(builder_, builder_.getInt32(0), used, 1, [&](Value* number) {
        llvm::Type* word = builder_.getInt32Ty();
        Value* offset = builder_.CreateLoad(word, at(offsets_at, word, number));
        apply(builder_.CreatePtrAdd(buffer_, builder_.CreateSExt(offset, builder_.getInt64Ty())),
              builder_.CreateLoad(type_, at(totals_at, type_, number)));
      });
      return nullptr;
    });
  }

 private:
  std::optional<abi::TotalType> total_type() const {
    using enum abi::TotalType;
    using enum AtomicRMWInst::BinOp;
    if (!is_contained({Add, Sub, FAdd}, atomic_.getOperation())) return std::nullopt;
    if (type_->isIntegerTy()) return type_->isIntegerTy(32) ? int32 : int64;
    return type_->isFloatTy() ? float32 : float64;
  }

  Value* copy_slot() const { return builder_.CreatePtrAdd(memory_, builder_.getInt64(copy_at)); }

  Value* count() const { return builder_.CreateLoad(builder_.getInt32Ty(), memory_); }

  Value* at(std::uint64_t start, llvm::Type* type, Value* index) const {
    return builder_.CreateGEP(type, builder_.CreatePtrAdd(memory_, builder_.getInt64(start)),
                              builder_.CreateZExt(index, builder_.getInt64Ty()));
  }

  Value* apply(Value* address, Value* operand) const {
    builder_.CreateAtomicRMW(atomic_.getOperation(), address, operand, atomic_.getAlign(),
                             atomic_.getOrdering());
    return nullptr;
  }

  IRBuilder<>& builder_;
  const AtomicRMWInst& atomic_;
  llvm::Type* type_;
  Value* buffer_;
  Value* memory_;
};

bool may_be_regrouped(const AtomicRMWInst& atomic) {
  using enum AtomicRMWInst::BinOp;
  return atomic.use_empty() && !atomic.isVolatile() &&
         atomic.getOrdering() == AtomicOrdering::Monotonic &&
         atomic.getType()->getPrimitiveSizeInBits() >= 32 && !atomic.getType()->isVectorTy() &&
         is_contained({Add, Sub, And, Or, Xor, Max, Min, UMax, UMin, FAdd}, atomic.getOperation());
}

// The atomics that use a parameter, if they are all alike and nothing else uses it.
SmallVector<AtomicRMWInst*> accumulations_into(Argument& parameter) {
  SmallVector<AtomicRMWInst*> atomics;
  SetVector<Value*> addresses;
  addresses.insert(&parameter);
  for (std::size_t next = 0; next < addresses.size(); ++next) {
    for (User* user : addresses[next]->users()) {
      if (isa<GetElementPtrInst>(user)) {
        addresses.insert(user);
        continue;
      }
      auto* atomic = dyn_cast<AtomicRMWInst>(user);
      if (!atomic || !may_be_regrouped(*atomic) ||
          (!atomics.empty() && !atomic->isSameOperationAs(atomics.front()))) {
        return {};
      }
      atomics.push_back(atomic);
    }
  }
  return atomics;
}

}  // namespace

DeferredAtomics::DeferredAtomics(Function& thread, const VectorJob& job) {
  if (!job.asked.private_atomics.value_or(true) || !job.facts.small_buffers) return;
  for (Argument& parameter : thread.args()) {
    if (!parameter.getType()->isPointerTy() || parameter.hasByValAttr() ||
        !(job.facts.disjoint || parameter.hasNoAliasAttr()) || examples_.size() == max_tables) {
      continue;
    }
    const auto atomics = accumulations_into(parameter);
    if (atomics.empty()) continue;
    const std::uint64_t size = atomics.front()->getType()->getPrimitiveSizeInBits() / 8;
    Constant* table = ir::allocate_block_memory(*thread.getParent(),
                                                Table::totals_at + size * capacity, "totals");
    Constant* number =
        ConstantInt::get(llvm::Type::getInt32Ty(thread.getContext()), parameter.getArgNo());
    MDNode* mark = MDNode::get(thread.getContext(),
                               {ConstantAsMetadata::get(number), ConstantAsMetadata::get(table)});
    for (AtomicRMWInst* atomic : atomics) atomic->setMetadata(deferred_to, mark);
    examples_.push_back(atomics.front());
  }
}

void DeferredAtomics::surround(Function& block) const {
  if (examples_.empty()) return;
  auto for_each_table = [&](Instruction* place, TaskBit bit, void (Table::*action)() const) {
    IRBuilder<> builder(place);
    Value* is_due = builder.CreateAnd(builder.CreateIntrinsic(task_register, {}), bit);
    ir::emit_if(builder, builder.CreateIsNotNull(is_due), [&] {
      for (const AtomicRMWInst* example : examples_) (Table(builder, *example).*action)();
      return nullptr;
    });
  };
  for (BasicBlock* last : to_vector(make_pointer_range(block))) {
    if (isa<ReturnInst>(last->back()))
      for_each_table(&last->back(), last_of_task, &Table::apply_all);
  }
  for_each_table(block.getEntryBlock().getTerminator(), first_of_task, &Table::clear);
}

bool is_deferred(const AtomicRMWInst& atomic) { return atomic.hasMetadata(deferred_to); }

void defer(IRBuilder<>& builder, const AtomicRMWInst& atomic, Value* address, Value* operand) {
  Table(builder, atomic).add(address, operand);
}

void defer_row(IRBuilder<>& builder, const AtomicRMWInst& atomic,
               function_ref<void(DeferredLane)> for_each_lane) {
  const Table table(builder, atomic);
  Value* copy = table.copy();
  const auto in_table = [&]() -> Value* {
    for_each_lane([&](Value* address, Value* operand) { table.add(address, operand); });
    if (copy) table.ask_for_copy_if_full();
    return nullptr;
  };
  const auto in_copy = [&]() -> Value* {
    for_each_lane(
        [&](Value* address, Value* operand) { table.add_to_copy(copy, address, operand); });
    return nullptr;
  };
  copy ? ir::emit_if(builder, builder.CreateIsNull(copy), in_table, in_copy) : in_table();
}

}  // namespace lanewise::cpu
