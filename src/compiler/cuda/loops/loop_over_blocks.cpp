#include "cuda/loops/loop_over_blocks.h"

#include <array>

#include "analysis/parameters.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "passes/hidden_parameters.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;

constexpr unsigned added_parameters = 4;
constexpr std::array<ID, 3> index_registers{nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y,
                                            nvvm_read_ptx_sreg_ctaid_z};
constexpr std::array<ID, 3> extent_registers{
    nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z};

bool uses_shared_memory(const Module& module) {
  return any_of(module.globals(), [](const GlobalVariable& variable) {
    return ir::is_block_memory(&variable) && !variable.use_empty();
  });
}

// Wraps the kernel's body in: for (trip = 0; (number = next(trip)) < total; ++trip) body.
class BlockLoop : IRBuilder<> {
 public:
  explicit BlockLoop(Function& kernel)
      : IRBuilder(kernel.getContext()), kernel_(kernel), body_(&kernel.getEntryBlock()) {
    for (Instruction& instruction : instructions(kernel)) original_.push_back(&instruction);
  }

  void build(Scheduling scheduling) {
    const bool shares_memory = uses_shared_memory(*kernel_.getParent());
    BasicBlock* entry = add_block(body_);
    BasicBlock* head = add_block(body_);
    BasicBlock* start = add_block(body_);
    BasicBlock* latch = add_block(nullptr);
    BasicBlock* exit = add_block(nullptr);

    SetInsertPoint(entry);
    Value* total = CreateMul(CreateMul(extent(0), extent(1)), extent(2));
    Value* workers = widen(CreateIntrinsic(nvvm_read_ptx_sreg_nctaid_x, {}));
    Value* own = widen(CreateIntrinsic(nvvm_read_ptx_sreg_ctaid_x, {}));
    CreateBr(head);

    SetInsertPoint(head);
    PHINode* turn = CreatePHI(getInt64Ty(), 2);
    BranchInst* test = CreateCondBr(getTrue(), start, exit);
    SetInsertPoint(test);
    const bool is_dynamic = scheduling == Scheduling::dynamic;
    Value* number = is_dynamic ? take_from_counter(turn, CreateAdd(total, workers)) : turn;
    test->setCondition(CreateICmpULT(number, total));

    SetInsertPoint(latch);
    // The next block must not overwrite shared memory that this one still reads.
    if (shares_memory && !is_dynamic) synchronize();
    turn->addIncoming(is_dynamic ? getInt64(0) : own, entry);
    turn->addIncoming(is_dynamic ? CreateXor(turn, 1) : CreateAdd(turn, workers), latch);
    CreateBr(head)->setMetadata(LLVMContext::MD_loop, never_unrolled());
    SetInsertPoint(exit);
    CreateRetVoid();

    SetInsertPoint(BranchInst::Create(body_, start));
    copy_changed_parameters();
    adapt_body(locate(number), *entry, *latch);
  }

 private:
  BasicBlock* add_block(BasicBlock* before) {
    return BasicBlock::Create(getContext(), "", &kernel_, before);
  }
  Value* widen(Value* value) { return CreateZExt(value, getInt64Ty()); }
  Argument* added(unsigned index) {
    return passes::trailing_parameter(kernel_, added_parameters, index);
  }
  Value* extent(unsigned axis) { return widen(added(axis)); }
  // Not the aligned form, since a warp's threads may have left the body at different times.
  void synchronize() { CreateIntrinsic(nvvm_barrier_cta_sync_all, getInt32(0)); }

  MDNode* never_unrolled() {
    MDNode* flag =
        MDNode::get(getContext(), MDString::get(getContext(), "llvm.loop.unroll.disable"));
    MDNode* loop = MDNode::getDistinct(getContext(), {nullptr, flag});
    loop->replaceOperandWith(0, loop);
    return loop;
  }

  // Each worker draws one number too many, and the last draw resets the counter for the next
  // launch. Two slots take turns at holding the number, so that one barrier is enough.
  Value* take_from_counter(Value* which_slot, Value* draws) {
    Value* slots = ir::allocate_block_memory(*kernel_.getParent(), 16, "next_block");
    Value* slot = CreateGEP(getInt64Ty(), slots, which_slot);
    Value* thread = CreateIntrinsic(nvvm_read_ptx_sreg_tid_x, {});
    for (const ID axis : {nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z}) {
      thread = CreateOr(thread, CreateIntrinsic(axis, {}));
    }
    ir::emit_if(*this, CreateIsNull(thread), [&] {
      const auto update = [&](AtomicRMWInst::BinOp operation, std::uint64_t operand) {
        return CreateAtomicRMW(operation, added(3), getInt64(operand), Align(8),
                               AtomicOrdering::Monotonic,
                               getContext().getOrInsertSyncScopeID("device"));
      };
      Value* drawn = update(AtomicRMWInst::Add, 1);
      CreateStore(drawn, slot);
      ir::emit_if(*this, CreateICmpEQ(CreateAdd(drawn, getInt64(1)), draws),
                  [&] { return update(AtomicRMWInst::Xchg, 0); });
      return nullptr;
    });
    synchronize();
    return CreateLoad(getInt64Ty(), slot);
  }

  // A grid with one row needs no division.
  std::array<Value*, 3> locate(Value* number) {
    Value* row = ir::emit_if(
        *this, CreateICmpULT(number, extent(0)), [&] { return getInt64(0); },
        [&] { return CreateUDiv(number, extent(0)); });
    Value* plane = ir::emit_if(
        *this, CreateICmpULT(row, extent(1)), [&] { return getInt64(0); },
        [&] { return CreateUDiv(row, extent(1)); });
    const auto rest = [&](Value* whole, Value* quotient, unsigned axis) {
      return CreateTrunc(CreateSub(whole, CreateMul(quotient, extent(axis))), getInt32Ty());
    };
    return {rest(number, row, 0), rest(row, plane, 1), CreateTrunc(plane, getInt32Ty())};
  }

  // Each block starts with the structs that were passed, whatever the last one did to them.
  void copy_changed_parameters() {
    for (Argument& parameter : kernel_.args()) {
      if (!parameter.hasByValAttr() || analysis::is_only_loaded(parameter)) continue;
      llvm::Type* type = parameter.getParamByValType();
      AllocaInst* copy = ir::emit_variable(*this, type);
      copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
      parameter.replaceAllUsesWith(copy);
      CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(),
                   kernel_.getDataLayout().getTypeAllocSize(type));
    }
  }

  void adapt_body(const std::array<Value*, 3>& index, BasicBlock& entry, BasicBlock& latch) {
    for (Instruction* instruction : original_) {
      if (isa<ReturnInst>(instruction)) {
        ReplaceInstWithInst(instruction, BranchInst::Create(&latch));
      } else if (auto* local = dyn_cast<AllocaInst>(instruction)) {
        if (isa<Constant>(local->getArraySize())) local->moveBefore(entry.begin());
      } else if (auto* read = dyn_cast<CallInst>(instruction)) {
        const ID id = read->getIntrinsicID();
        for (unsigned axis = 0; axis < 3; ++axis) {
          if (id == index_registers[axis]) replace_register(*read, index[axis]);
          if (id == extent_registers[axis]) replace_register(*read, added(axis));
        }
      }
    }
  }

  // The optimiser still learns the register's bounds.
  void replace_register(CallInst& read, Value* value) {
    SetInsertPoint(&read);
    const auto range = read.getRange();
    CreateAssumption(
        CreateICmpULE(value, range ? getInt(range->getUnsignedMax()) : getInt32(INT32_MAX)));
    ir::replace(read, value);
  }

  Function& kernel_;
  BasicBlock* body_;
  SmallVector<Instruction*> original_;
};

}  // namespace

void loop_over_blocks(passes::PreparedKernel& prepared, Scheduling scheduling) {
  LLVMContext& context = prepared.module->getContext();
  llvm::Type* extent = llvm::Type::getInt32Ty(context);
  llvm::Type* counter = PointerType::get(context, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  Function* kernel =
      passes::move_to_longer_signature(*prepared.kernel, {extent, extent, extent, counter});
  prepared.kernel->replaceAllUsesWith(kernel);
  std::exchange(prepared.kernel, kernel)->eraseFromParent();
  BlockLoop(*kernel).build(scheduling);
}

}  // namespace lanewise::cuda
