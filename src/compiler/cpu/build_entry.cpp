#include "cpu/build_entry.h"

#include "abi/cpu.h"
#include "cpu/vectorize/emit/deferred_atomics.h"
#include "cpu/vectorize/emit/streams.h"
#include "cpu/vectorize/tiles/block_rows.h"
#include "cpu/vectorize/warps/run_warps.h"
#include "cpu/x86/x86.h"
#include "ir/rewrite.h"
#include "passes/hidden_parameters.h"
#include "passes/prepare_for_stepping.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;

// After the first two, in the order of abi::Position.
constexpr std::array<ID, 14> position_registers = {task_register,
                                                   blocks_in_row_register,
                                                   streams_register,
                                                   resumes_register,
                                                   nvvm_read_ptx_sreg_dynamic_smem_size,
                                                   nvvm_read_ptx_sreg_tid_x,
                                                   nvvm_read_ptx_sreg_tid_y,
                                                   nvvm_read_ptx_sreg_tid_z,
                                                   nvvm_read_ptx_sreg_ctaid_x,
                                                   nvvm_read_ptx_sreg_ctaid_y,
                                                   nvvm_read_ptx_sreg_ctaid_z,
                                                   nvvm_read_ptx_sreg_nctaid_x,
                                                   nvvm_read_ptx_sreg_nctaid_y,
                                                   nvvm_read_ptx_sreg_nctaid_z};
static_assert(sizeof(abi::Position) == (position_registers.size() - 2) * sizeof(std::uint32_t));

Function& pass_position_as_parameters(Function& kernel) {
  const SmallVector<llvm::Type*> types(position_registers.size(),
                                       llvm::Type::getInt32Ty(kernel.getContext()));
  Function& longer = passes::append_parameters(kernel, types);
  ir::rewrite_instructions(
      *longer.getParent(), [](IRBuilder<>&, Instruction& instruction) -> Value* {
        const auto* found = find(position_registers, ir::intrinsic_of(instruction));
        if (found == position_registers.end()) return nullptr;
        return passes::trailing_parameter(*instruction.getFunction(), position_registers.size(),
                                          found - position_registers.begin());
      });
  return longer;
}

Function& declare_entry(Module& module) {
  IRBuilder<> types(module.getContext());
  llvm::Type* pointer = types.getPtrTy();
  Function* entry = Function::Create(
      FunctionType::get(types.getVoidTy(), {pointer, pointer, pointer, types.getInt64Ty()}, false),
      GlobalValue::ExternalLinkage, entry_symbol, module);
  entry->setDoesNotThrow();
  set_target_attributes(*entry);
  // Without it the stack cannot be aligned, and spilled vectors straddle cache lines.
  entry->addFnAttr("frame-pointer", "all");
  return *entry;
}

// Calls the kernel for `count` blocks, stepping the block index as an odometer does.
CallInst* loop_over_blocks(IRBuilder<>& builder, Function& kernel,
                           MutableArrayRef<Value*> arguments, Value* count, bool takes_rows) {
  const MutableArrayRef<Value*> block = arguments.take_back(6).take_front(3);
  const ArrayRef<Value*> grid = arguments.take_back(3);
  BasicBlock* start = builder.GetInsertBlock();
  BasicBlock* loop = BasicBlock::Create(builder.getContext(), "block", start->getParent());
  BasicBlock* done = BasicBlock::Create(builder.getContext(), "done", start->getParent());
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  const auto carry_around_loop = [&](Value* initial) {
    PHINode* phi = builder.CreatePHI(initial->getType(), 2);
    phi->addIncoming(initial, start);
    return phi;
  };
  PHINode* remaining = carry_around_loop(count);
  for (Value*& index : block) index = carry_around_loop(index);
  const MutableArrayRef<Value*> position = arguments.take_back(position_registers.size());
  Value* taken = builder.getInt64(1);
  if (takes_rows) {
    Value* rest_of_row = builder.CreateZExt(builder.CreateSub(grid[0], block[0]), taken->getType());
    taken = builder.CreateBinaryIntrinsic(Intrinsic::umin, remaining, rest_of_row);
  }
  const auto bit_if = [&](TaskBit bit, Value* left) {
    return builder.CreateSelect(builder.CreateICmpEQ(remaining, left), builder.getInt32(bit),
                                builder.getInt32(0));
  };
  position[0] = builder.CreateOr(bit_if(first_of_task, count), bit_if(last_of_task, taken));
  position[1] = builder.CreateTrunc(taken, builder.getInt32Ty());

  CallInst* call = builder.CreateCall(&kernel, arguments);

  Value* carry = position[1];
  for (const auto [index, extent] : zip(block, grid)) {
    Value* next = builder.CreateAdd(index, builder.CreateZExt(carry, index->getType()));
    carry = builder.CreateICmpEQ(next, extent);
    cast<PHINode>(index)->addIncoming(builder.CreateSelect(carry, builder.getInt32(0), next), loop);
  }
  Value* left = builder.CreateSub(remaining, taken);
  remaining->addIncoming(left, loop);
  builder.CreateCondBr(builder.CreateIsNull(left), done, loop);
  builder.SetInsertPoint(done);
  return call;
}

}  // namespace

bool reads_position(const Instruction& instruction) {
  return is_contained(position_registers, ir::intrinsic_of(instruction));
}

void build_entry(Function& original, ArrayRef<PackedParameter> parameters, Engine engine) {
  // Asked first, since a kernel also passes its whole position on to recursive functions.
  const bool takes_rows = any_of(instructions(original), [](const Instruction& instruction) {
    return ir::intrinsic_of(instruction) == blocks_in_row_register;
  });
  Function& kernel = pass_position_as_parameters(original);
  const bool stays = passes::is_stepped(*kernel.getParent());
  if (!stays || kernel.getName() == StringRef(entry_symbol)) kernel.setName("");
  kernel.setLinkage(GlobalValue::InternalLinkage);
  Function& entry = declare_entry(*kernel.getParent());
  IRBuilder<> builder(BasicBlock::Create(entry.getContext(), "", &entry));

  SmallVector<Value*> arguments;
  for (const auto [packed, parameter] : zip_first(parameters, kernel.args())) {
    Value* address = builder.CreatePtrAdd(entry.getArg(0), builder.getInt64(packed.offset));
    arguments.push_back(packed.by_reference ? address
                                            : builder.CreateLoad(parameter.getType(), address));
  }
  arguments.push_back(entry.getArg(1));
  arguments.append(2, builder.getInt32(0));
  for (unsigned i = 0; i + 2 < position_registers.size(); ++i) {
    llvm::Type* word = builder.getInt32Ty();
    arguments.push_back(
        builder.CreateLoad(word, builder.CreateConstGEP1_32(word, entry.getArg(2), i)));
  }

  CallInst* call = engine == Engine::vector
                       ? loop_over_blocks(builder, kernel, arguments, entry.getArg(3), takes_rows)
                       : builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
  InlineFunctionInfo inlining;
  if (!stays && InlineFunction(*call, inlining).isSuccess() && kernel.use_empty())
    kernel.eraseFromParent();
}

}  // namespace lanewise::cpu
