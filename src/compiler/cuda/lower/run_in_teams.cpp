#include "cuda/lower/run_in_teams.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/Regex.h>

#include "abi/nested/gpu.h"
#include "ir/source_line.h"
#include "lanewise/error.h"
#include "passes/lower_launches.h"
#include "widen/warp_ops.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;
using transform::PassedValue;

bool is_shared(const GlobalVariable& global) {
  return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

SetVector<const GlobalVariable*> shared_variables_of(Function& kernel) {
  SetVector<const User*> users;
  for (const Function* function : transform::functions_reached(kernel)) {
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
                  analysis::source_line(call), what.str()));
}

void check_assembly(const CallInst& call) {
  static const Regex bound_to_hardware(
      R"(%n?(tid|ctaid)|%(dynamic|total)_smem_size|(^|[^a-z_.])((bar|barrier|shfl|vote|match|redux)\.|exit))");
  SmallVector<StringRef> found;
  const StringRef text = cast<InlineAsm>(call.getCalledOperand())->getAsmString();
  if (bound_to_hardware.match(text, &found)) refuse(call, text.trim().split('\n').first);
}

bool takes_warp_mask(const Function* function) {
  static const Regex collective(R"(^llvm\.nvvm\.(shfl|vote|match|redux|bar\.warp)\..*sync)");
  return collective.match(function->getName());
}

void redirect(CallInst& call, const PassedValue& threads) {
  if (call.isInlineAsm()) return check_assembly(call);
  StringRef name = call.getCalledFunction()->getName();
  if (!name.consume_front("llvm.nvvm.")) return;
  static const Regex position(R"(^read\.ptx\.sreg\.(n?(tid|ctaid))\.([xyz])$)");
  static const Regex vote(R"(^barrier\.cta\.red\.([a-z]+)\.aligned\.all$)");
  if (SmallVector<StringRef> parts; position.match(name, &parts)) {
    call_library_instead(call, ("lanewise_" + parts[1] + "_" + parts[3]).str(), {}, threads);
  } else if (lanes::is_barrier(call)) {
    call_library_instead(call, "lanewise_barrier", {}, threads);
  } else if (vote.match(name, &parts)) {
    call_library_instead(call, ("lanewise_barrier_" + parts[1]).str(), {call.getArgOperand(1)},
                         threads);
  } else if (name.starts_with("barrier.") || name == "exit" || name.ends_with("smem.size")) {
    refuse(call, name);
  } else if (takes_warp_mask(call.getCalledFunction())) {
    Use& mask = call.getArgOperandUse(name.starts_with("redux") ? 1 : 0);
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
    transform::replace_global(*variable, [&](IRBuilder<>& builder) {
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
    return name.starts_with(transform::runtime_prefix) ||
           (name.starts_with("llvm.nvvm.") && function->isConvergent());
  };
  return any_of(transform::functions_reached(kernel), involves_others) ||
         !shared_variables_of(kernel).empty();
}

bool uses_warp_masks(Function& kernel) {
  return any_of(transform::functions_reached(kernel), takes_warp_mask);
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

void play_in_teams(Module& module, const PassedValue& threads, const SharedLayout& shared) {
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
