#include "cuda/lower/run_in_teams.h"

#include <llvm/IR/InlineAsm.h>

#include "abi/nested/gpu.h"
#include "ir/operations.h"
#include "ir/source_line.h"
#include "lanewise/error.h"
#include "passes/lower_launches.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;
using passes::PassedValue;

bool is_shared(const GlobalVariable& global) {
  return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

SetVector<const GlobalVariable*> shared_variables_of(Function& kernel) {
  SetVector<const User*> users;
  for (const Function* function : passes::functions_reached(kernel)) {
    users.insert_range(make_pointer_range(instructions(function)));
  }
  SetVector<const GlobalVariable*> variables;
  for (std::size_t i = 0; i < users.size(); ++i) {
    const auto* global = dyn_cast<GlobalVariable>(users[i]);
    if (global && is_shared(*global)) variables.insert(global);
    for (const Value* operand : users[i]->operands()) {
      if (isa<Constant>(operand) && !isa<Function>(operand)) users.insert(cast<User>(operand));
    }
  }
  return variables;
}

CallInst* call_library(IRBuilder<>& builder, StringRef name, llvm::Type* result,
                       SmallVector<Value*> arguments, const PassedValue& threads) {
  Function* caller = builder.GetInsertBlock()->getParent();
  arguments.push_back(threads.lookup(caller));
  const auto types = map_to_vector(arguments, [](Value* value) { return value->getType(); });
  CallInst* call = builder.CreateCall(
      caller->getParent()->getOrInsertFunction(name, FunctionType::get(result, types, false)),
      arguments);
  call->setConvergent();
  return call;
}

[[noreturn]] void refuse(const CallInst& call, StringRef what) {
  throw CompileError(
      fmt::format("{}: error: '{}' is not supported in a kernel that another kernel launches",
                  ir::source_line(call), what.str()));
}

// What a team must answer in place of the hardware.
constexpr unsigned bound_to_block =
    ir::thread_place | ir::block_place | ir::block_barrier | ir::exits;

bool takes_warp_mask(const Function* function) { return ir::has(*function, ir::takes_mask); }

void redirect(CallInst& call, const PassedValue& threads) {
  if (const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand())) {
    if (!ir::has(call, bound_to_block | ir::takes_mask)) return;
    refuse(call, assembly->getAsmString().trim().split('\n').first);
  }
  using enum ir::Op;
  const ir::Op op = ir::op_of(call);
  if (op >= thread_index && op <= grid_size) {
    const char* name = op == thread_index  ? "tid"
                       : op == block_size  ? "ntid"
                       : op == block_index ? "ctaid"
                                           : "nctaid";
    call_library_instead(call, fmt::format("lanewise_{}_{}", name, "xyz"[ir::axis_of(call)]), {},
                         threads);
  } else if (op == syncthreads) {
    call_library_instead(call, "lanewise_barrier", {}, threads);
  } else if (op >= syncthreads_count && op <= syncthreads_or) {
    const char* name = op == syncthreads_count ? "popc" : op == syncthreads_and ? "and" : "or";
    call_library_instead(call, fmt::format("lanewise_barrier_{}", name), {call.getArgOperand(1)},
                         threads);
  } else if (ir::has(call, bound_to_block | ir::cluster)) {
    refuse(call, call.getCalledFunction()->getName().drop_front(StringRef("llvm.nvvm.").size()));
  } else if (ir::has(call, ir::takes_mask)) {
    Use& mask = ir::member_mask(call);
    IRBuilder<> builder(&call);
    mask.set(call_library(builder, "lanewise_present_lanes", mask->getType(), {mask}, threads));
  }
}

void move_to_team_memory(Module& module, const PassedValue& threads, const SharedLayout& shared) {
  SmallVector<GlobalVariable*> variables;
  for (GlobalVariable& global : module.globals()) {
    if (is_shared(global)) variables.push_back(&global);
  }
  auto* all =
      new GlobalVariable(module, ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 0),
                         false, GlobalValue::ExternalLinkage, nullptr, "lanewise_teams", nullptr,
                         GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  all->setAlignment(Align(abi::team_shared_alignment));
  for (GlobalVariable* variable : variables) {
    variable->removeDeadConstantUsers();
    const std::uint64_t offset = shared.offsets.lookup_or(variable, shared.bytes);
    passes::replace_global(*variable, [&](IRBuilder<>& builder) {
      Value* team =
          call_library(builder, "lanewise_shared_offset", builder.getInt32Ty(), {}, threads);
      return builder.CreatePtrAdd(builder.CreatePtrAdd(all, team), builder.getInt32(offset));
    });
  }
}

}  // namespace

bool cooperates(Function& kernel) {
  const auto involves_others = [](const Function* function) {
    const StringRef name = function->getName();
    return name.starts_with(passes::runtime_prefix) ||
           (ir::is_nvvm_intrinsic(*function) && function->isConvergent());
  };
  return any_of(passes::functions_reached(kernel), involves_others) ||
         !shared_variables_of(kernel).empty();
}

bool uses_warp_masks(Function& kernel) {
  return any_of(passes::functions_reached(kernel), takes_warp_mask);
}

SharedLayout lay_out_shared_memory(ArrayRef<Function*> kernels) {
  MapVector<const GlobalVariable*, SmallVector<const Function*>> users;
  for (Function* kernel : kernels) {
    for (const GlobalVariable* variable : shared_variables_of(*kernel)) {
      if (!variable->isDeclaration()) users[variable].push_back(kernel);
    }
  }
  SharedLayout layout;
  DenseMap<const Function*, std::uint64_t> ends;
  for (const auto& [variable, its_kernels] : users) {
    const DataLayout& data = variable->getDataLayout();
    std::uint64_t offset = 0;
    for (const Function* kernel : its_kernels) offset = std::max(offset, ends[kernel]);
    offset = alignTo(offset, std::max(Align(16), data.getPreferredAlign(variable)));
    layout.offsets[variable] = offset;
    const std::uint64_t end = offset + data.getTypeAllocSize(variable->getValueType());
    for (const Function* kernel : its_kernels) ends[kernel] = end;
    layout.bytes = std::max<std::uint64_t>(layout.bytes, alignTo(end, abi::team_shared_alignment));
  }
  return layout;
}

void run_in_teams(Module& module, const PassedValue& threads, const SharedLayout& shared) {
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (auto* call = dyn_cast<CallInst>(&instruction)) redirect(*call, threads);
    }
  }
  move_to_team_memory(module, threads, shared);
}

void call_library_instead(CallInst& call, StringRef name, SmallVector<Value*> arguments,
                          const PassedValue& threads) {
  IRBuilder<> builder(&call);
  call.replaceAllUsesWith(
      call_library(builder, name, call.getType(), std::move(arguments), threads));
  call.eraseFromParent();
}

}  // namespace lanewise::cuda
