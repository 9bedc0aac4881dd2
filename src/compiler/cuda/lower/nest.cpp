#include "cuda/lower/nest.h"

#include <llvm/Linker/Linker.h>

#include "abi/nested/gpu.h"
#include "cuda/lower/run_in_teams.h"
#include "lanewise/error.h"
#include "passes/hidden_parameters.h"
#include "passes/inline_calls.h"
#include "passes/load_kernel.h"
#include "passes/lower_launches.h"
#include "passes/number_functions.h"
#include "passes/pass_variables.h"
#include "support/embed_file.h"

// The bitcode of device/cuda.
LANEWISE_EMBED_FILE(lanewise_nested, LANEWISE_BITCODE);

namespace lanewise::cuda {
namespace {

using namespace llvm;
using passes::PassedValue;

// The library was compiled for no GPU in particular, and its atomics concern only this one.
std::unique_ptr<Module> open_library(const Module& user, int compute_capability) {
  if (compute_capability < 70) {
    throw CompileError(fmt::format("error: a launch from a kernel needs sm_70 or later, not sm_{}",
                                   compute_capability));
  }
  std::unique_ptr<Module> library = passes::open_bitcode(
      user.getContext(), std::string_view(lanewise_nested_begin, lanewise_nested_end));
  cantFail(library->materializeAll());
  library->setDataLayout(user.getDataLayout());
  library->eraseNamedMetadata(library->getOrInsertModuleFlagsMetadata());
  const SyncScope::ID device = user.getContext().getOrInsertSyncScopeID("device");
  for (Function& function : *library) {
    for (const char* name : {"target-cpu", "target-features", "frame-pointer"}) {
      function.removeFnAttr(name);
    }
    for (Instruction& instruction : instructions(function)) {
      if (instruction.isAtomic()) setAtomicSyncScopeID(&instruction, device);
    }
  }
  return library;
}

void link(Module& module, std::unique_ptr<Module> library) {
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded)) {
    throw InternalError("the GPU's device runtime does not link");
  }
}

void redirect_runtime_calls(Module& module, const PassedValue& threads) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.getName().starts_with(passes::runtime_prefix)) continue;
    for (User* user : make_early_inc_range(function.users())) {
      auto* call = cast<CallInst>(user);
      call_library_instead(*call, function.getName().drop_front(2),
                           to_vector_of<Value*>(call->args()), threads);
    }
  }
}

// Loads a kernel's arguments from its record.
SmallVector<Value*> unpack(IRBuilder<>& builder, const Function& kernel, Value* packed) {
  const DataLayout& layout = kernel.getDataLayout();
  SmallVector<Value*> arguments;
  std::uint64_t end = 0;
  for (const Argument& parameter : kernel.args()) {
    llvm::Type* by_value = parameter.getParamByValType();
    llvm::Type* type = by_value ? by_value : parameter.getType();
    const Align alignment = layout.getValueOrABITypeAlignment(
        by_value ? parameter.getParamAlign() : MaybeAlign(), type);
    const std::uint64_t offset = alignTo(end, alignment);
    end = offset + layout.getTypeAllocSize(type);
    Value* address = builder.CreatePtrAdd(packed, builder.getInt64(offset));
    const Align known = commonAlignment(Align(alignof(nested::Record)), offset);
    if (!by_value) {
      // As in any kernel, a pointer parameter is known to be global.
      llvm::Type* stored = type->isPointerTy() ? packed->getType() : type;
      arguments.push_back(
          builder.CreateAddrSpaceCast(builder.CreateAlignedLoad(stored, address, known), type));
      continue;
    }
    arguments.push_back(new AllocaInst(type, 0, nullptr, alignment, "",
                                       builder.GetInsertBlock()->getParent()->front().begin()));
    builder.CreateMemCpy(arguments.back(), alignment, address, known, end - offset);
  }
  return arguments;
}

Function& define(Module& module, StringRef name, llvm::Type* result, ArrayRef<llvm::Type*> types) {
  return *Function::Create(FunctionType::get(result, types, false), GlobalValue::ExternalLinkage,
                           name, module);
}

ConstantInt* id_of(IRBuilder<>& builder, const Function& child) {
  return builder.getInt32(nested::kernel_id(passes::function_number(child.getName())));
}

// The library's lanewise_run_child. A launch through a pointer that is no kernel's traps.
Function& define_dispatch(Module& module, ArrayRef<Function*> children) {
  IRBuilder<> builder(module.getContext());
  Function& dispatch = define(module, "lanewise_run_child", builder.getVoidTy(),
                              {builder.getInt32Ty(), builder.getPtrTy(), builder.getPtrTy()});
  dispatch.setCallingConv(CallingConv::PTX_Kernel);
  dispatch.setConvergent();
  const auto start_block = [&] {
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", &dispatch));
    return builder.GetInsertBlock();
  };
  BasicBlock* entry = start_block();
  BasicBlock* unknown = start_block();
  builder.CreateIntrinsic(Intrinsic::trap, {});
  builder.CreateUnreachable();
  SwitchInst* choice = SwitchInst::Create(dispatch.getArg(0), unknown, children.size(), entry);
  for (Function* child : children) {
    choice->addCase(id_of(builder, *child), start_block());
    child->setCallingConv(CallingConv::C);
    child->removeFnAttr(Attribute::NoInline);
    for (Argument& parameter : child->args()) parameter.removeAttr(Attribute::NoAlias);
    Value* packed = builder.CreateAddrSpaceCast(dispatch.getArg(1),
                                                builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
    CallInst* call = builder.CreateCall(child, unpack(builder, *child, packed));
    call->setAttributes(child->getAttributes().removeFnAttributes(module.getContext()));
    builder.CreateRetVoid();
  }
  return dispatch;
}

// A function that tells whether a kernel is one of these.
void define_test(Module& module, StringRef name, ArrayRef<ConstantInt*> ids) {
  IRBuilder<> builder(module.getContext());
  Function& test = define(module, name, builder.getInt1Ty(), builder.getInt32Ty());
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", &test));
  Value* result = builder.getFalse();
  for (ConstantInt* id : ids) {
    result = builder.CreateOr(result, builder.CreateICmpEQ(test.getArg(0), id));
  }
  builder.CreateRet(result);
}

// Options such as --ftz are attributes of functions, and the children's code is about to move.
void copy_denormal_mode(const Function& from, Module& module) {
  const Attribute mode = from.getFnAttribute("denormal-fp-math-f32");
  for (Function& function : module) {
    if (mode.isValid() && !function.isDeclaration()) function.addFnAttr(mode);
  }
}

}  // namespace

void link_device_runtime(passes::PreparedKernel& prepared, int compute_capability) {
  Module& module = *prepared.module;
  std::unique_ptr<Module> library = open_library(module, compute_capability);
  const auto* thread_bytes =
      cast<ConstantInt>(library->getNamedGlobal("lanewise_thread_bytes")->getInitializer());
  IRBuilder<> builder(module.getContext());
  const auto words = [&](std::uint64_t bytes) {
    return ArrayType::get(builder.getInt64Ty(), bytes / 8);
  };

  Function* longer = passes::move_to_longer_signature(*prepared.kernel, builder.getPtrTy());
  std::exchange(prepared.kernel, longer)->eraseFromParent();
  Argument* setup = passes::trailing_parameter(*prepared.kernel, 1, 0);
  setup->addAttr(Attribute::getWithByValType(module.getContext(), words(sizeof(abi::Setup))));
  setup->addAttr(Attribute::getWithAlignment(module.getContext(), Align(alignof(abi::Setup))));
  builder.SetInsertPointPastAllocas(prepared.kernel);
  builder.SetCurrentDebugLocation({});
  Value* thread = builder.CreateAlloca(words(thread_bytes->getZExtValue()));
  for (Instruction& instruction : make_early_inc_range(prepared.kernel->front())) {
    if (isa<AllocaInst>(instruction)) instruction.moveBefore(prepared.kernel->front().begin());
  }
  builder.CreateCall(module.getOrInsertFunction("lanewise_enter_root", builder.getVoidTy(),
                                                builder.getPtrTy(), builder.getPtrTy()),
                     {setup, thread});
  redirect_runtime_calls(module, passes::pass_down(module, [&](Function&) { return thread; }));
  link(module, std::move(library));
  copy_denormal_mode(*prepared.kernel, module);
  passes::inline_calls(*prepared.kernel, /*honor_noinline=*/true);
}

ResidentKernel prepare_resident_kernel(LLVMContext& context, const protocol::Variant& variant,
                                       int compute_capability) {
  ResidentKernel resident{
      {.module = passes::load_kernels(context, variant.code.bitcode, *variant.children),
       .specialization = variant.specialization}};
  Module& module = *resident.prepared.module;
  IRBuilder<> builder(context);
  SmallVector<Function*> children;
  SmallVector<ConstantInt*> cooperating;
  SmallVector<ConstantInt*> using_masks;
  for (const std::string& symbol : *variant.children) {
    Function& child = *children.emplace_back(module.getFunction(symbol));
    if (cooperates(child)) cooperating.push_back(id_of(builder, child));
    if (uses_warp_masks(child)) using_masks.push_back(id_of(builder, child));
  }
  const SharedLayout shared = lay_out_shared_memory(children);
  resident.static_shared_bytes = shared.bytes;

  Function& dispatch = define_dispatch(module, children);
  if (!children.empty()) copy_denormal_mode(*children.front(), module);
  passes::drop_restrict_in_callees(dispatch);
  passes::inline_calls(dispatch, /*honor_noinline=*/true);
  passes::build_address_tables_locally(module);
  const PassedValue threads =
      passes::pass_down(module, [](Function& kernel) { return kernel.getArg(2); });
  dispatch.setCallingConv(CallingConv::C);
  run_in_teams(module, threads, shared);
  redirect_runtime_calls(module, threads);
  define_test(module, "lanewise_cooperates", cooperating);
  define_test(module, "lanewise_uses_warp_masks", using_masks);

  constexpr StringRef entry = "lanewise_children";
  module.getOrInsertFunction(entry, builder.getVoidTy(), builder.getPtrTy());
  link(module, open_library(module, compute_capability));
  Function* kernel = resident.prepared.kernel = module.getFunction(entry);
  kernel->setCallingConv(CallingConv::PTX_Kernel);
  copy_denormal_mode(dispatch, module);
  passes::inline_calls(*kernel, /*honor_noinline=*/true);
  passes::pass_variables(resident.prepared, passes::ConstantMemory::module_globals);
  return resident;
}

}  // namespace lanewise::cuda
