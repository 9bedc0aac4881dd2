#include "passes/lower_builtins.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/ReplaceConstant.h>

#include <array>
#include <regex>

#include "analysis/texture_calls.h"
#include "ir/operations.h"
#include "ir/rewrite.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

struct BuiltinVariable {
  const char* name;
  std::array<Intrinsic::ID, 3> registers;
};

constexpr BuiltinVariable builtin_variables[] = {
    {"threadIdx",
     {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
      Intrinsic::nvvm_read_ptx_sreg_tid_z}},
    {"blockIdx",
     {Intrinsic::nvvm_read_ptx_sreg_ctaid_x, Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
      Intrinsic::nvvm_read_ptx_sreg_ctaid_z}},
    {"blockDim",
     {Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
      Intrinsic::nvvm_read_ptx_sreg_ntid_z}},
    {"gridDim",
     {Intrinsic::nvvm_read_ptx_sreg_nctaid_x, Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
      Intrinsic::nvvm_read_ptx_sreg_nctaid_z}},
};

Value* make_local_copy(Function& function, const BuiltinVariable& builtin) {
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  Type* type = ArrayType::get(builder.getInt32Ty(), 3);
  Value* copy = builder.CreateAlloca(type);
  builder.SetInsertPoint(function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (unsigned axis = 0; axis < 3; ++axis) {
    builder.CreateStore(builder.CreateIntrinsic(builtin.registers[axis], {}),
                        builder.CreateConstInBoundsGEP2_32(type, copy, 0, axis));
  }
  return copy;
}

void replace_member_loads(Value& address, std::uint64_t offset, const BuiltinVariable& builtin,
                          const DataLayout& layout) {
  for (User* user : make_early_inc_range(address.users())) {
    APInt step(64, 0);
    auto* load = dyn_cast<LoadInst>(user);
    if (load && load->getType()->isIntegerTy(32) && offset % 4 == 0 && offset < 12) {
      load->replaceAllUsesWith(
          IRBuilder<>(load).CreateIntrinsic(builtin.registers[offset / 4], {}));
      load->eraseFromParent();
    } else if (isa<ConstantExpr>(user) && user->getType()->isPointerTy()) {
      user->stripAndAccumulateConstantOffsets(layout, step, true);
      replace_member_loads(*user, step.getZExtValue(), builtin, layout);
    }
  }
}

// Members are read straight from their registers. Any other use sees a copy in its function.
void lower_variable(GlobalVariable& variable, const BuiltinVariable& builtin) {
  replace_member_loads(variable, 0, builtin, variable.getDataLayout());
  variable.removeDeadConstantUsers();
  convertUsersOfConstantsToInstructions({&variable});
  DenseMap<Function*, Value*> copies;
  for (User* user : to_vector(variable.users())) {
    auto* generic_address = dyn_cast<AddrSpaceCastInst>(user);
    if (!generic_address) continue;
    Value*& copy = copies[generic_address->getFunction()];
    if (!copy) copy = make_local_copy(*generic_address->getFunction(), builtin);
    generic_address->replaceAllUsesWith(copy);
    generic_address->eraseFromParent();
  }
}

StringRef literal_operand(const CallInst& call, unsigned index) {
  const auto* literal = cast<GlobalVariable>(call.getArgOperand(index)->stripPointerCasts());
  const auto* text = dyn_cast<ConstantDataArray>(literal->getInitializer());
  return text ? text->getAsCString() : "";
}

// The operands are the operation and the scope, as LLVM spells them, the address, and the values.
Value* emit_atomic(CallInst& call) {
  IRBuilder<> builder(&call);
  const StringRef name = literal_operand(call, 0);
  const SyncScope::ID scope = call.getContext().getOrInsertSyncScopeID(literal_operand(call, 1));
  Value* address = call.getArgOperand(2);
  Value* value = call.getArgOperand(3);
  constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
  for (unsigned code = AtomicRMWInst::FIRST_BINOP; code <= AtomicRMWInst::LAST_BINOP; ++code) {
    const auto operation = static_cast<AtomicRMWInst::BinOp>(code);
    if (AtomicRMWInst::getOperationName(operation) != name) continue;
    return builder.CreateAtomicRMW(operation, address, value, {}, relaxed, scope);
  }
  return builder.CreateExtractValue(
      builder.CreateAtomicCmpXchg(address, value, call.getArgOperand(4), {}, relaxed, relaxed,
                                  scope),
      0);
}

void lower_atomics(Function& placeholder) {
  for (User* user : make_early_inc_range(placeholder.users())) {
    auto* call = cast<CallInst>(user);
    call->replaceAllUsesWith(emit_atomic(*call));
    call->eraseFromParent();
  }
}

// Clang takes every CUDA function for convergent, which would pin these calls in place.
void mark_independent(Function& function) {
  function.setNotConvergent();
  function.setNoSync();
  for (User* user : function.users()) {
    if (auto* call = dyn_cast<CallInst>(user)) call->setAttributes({});
  }
}

void mark_pure(Function& function) {
  mark_independent(function);
  function.setSpeculatable();
}

// LLVM does not know that a whole warp must run these, and might sink one into a branch.
void mark_warp_wide(Function& intrinsic) {
  for (User* user : intrinsic.users()) {
    cast<CallInst>(user)->setConvergent();
    cast<CallInst>(user)->addFnAttr(Attribute::WillReturn);
  }
}

// These come from __builtin_expf and its kin. LLVM would fold them with the host's libm, and NVPTX
// cannot lower them.
void call_library_instead(Function& intrinsic) {
  Type* type = intrinsic.getReturnType();
  const Intrinsic::ID id = intrinsic.getIntrinsicID();
  if (!is_contained(
          {Intrinsic::acos, Intrinsic::asin, Intrinsic::atan, Intrinsic::atan2, Intrinsic::cos,
           Intrinsic::cosh, Intrinsic::exp, Intrinsic::exp10, Intrinsic::exp2, Intrinsic::log,
           Intrinsic::log10, Intrinsic::log2, Intrinsic::pow, Intrinsic::sin, Intrinsic::sinh,
           Intrinsic::tan, Intrinsic::tanh},
          id) ||
      !(type->isFloatTy() || type->isDoubleTy())) {
    return;
  }
  const std::string name =
      ("__nv_" + Intrinsic::getBaseName(id).rsplit('.').second + (type->isFloatTy() ? "f" : ""))
          .str();
  intrinsic.replaceAllUsesWith(
      ir::declare_library_function(*intrinsic.getParent(), name, intrinsic.getFunctionType()));
}

// The operands that had nvcc's constraint "C" are constant strings, which become part of the text.
void paste_strings(CallInst& call) {
  const auto* statement = cast<InlineAsm>(call.getCalledOperand());
  std::string text = statement->getAsmString().str();
  SmallVector<StringRef> constraints;
  statement->getConstraintString().split(constraints, ',');
  if (!is_contained(constraints, "X")) return;
  SmallVector<Value*> operands(call.args());
  const auto outputs = count_if(constraints, [](StringRef each) { return each.starts_with("="); });
  for (auto [index, operand] : enumerate(operands)) {
    StringRef pasted;
    if (constraints[outputs + index] != "X" || !getConstantStringInfo(operand, pasted)) continue;
    text = std::regex_replace(text, std::regex(fmt::format(R"(\${}\b)", outputs + index)),
                              pasted.str());
    constraints[outputs + index] = "n";
    operand = ConstantInt::get(Type::getInt32Ty(call.getContext()), 0);
  }
  auto* type = FunctionType::get(call.getType(),
                                 map_to_vector(operands, std::mem_fn(&Value::getType)), false);
  CallInst* replacement = IRBuilder<>(&call).CreateCall(
      InlineAsm::get(type, text, join(constraints, ","), statement->hasSideEffects()), operands);
  replacement->setAttributes(call.getAttributes());
  call.replaceAllUsesWith(replacement);
  call.eraseFromParent();
}

// A texture or surface reference is a variable that holds an object's handle.
void read_references(Function& intrinsic) {
  for (User* user : make_early_inc_range(intrinsic.users())) {
    auto* call = cast<CallInst>(user);
    call->replaceAllUsesWith(IRBuilder<>(call).CreateLoad(call->getType(), call->getArgOperand(0)));
    call->eraseFromParent();
  }
}

}  // namespace

void lower_builtins(Module& module) {
  if (NamedMDNode* references = module.getNamedMetadata("nvvm.annotations")) {
    references->eraseFromParent();
  }
  for (const BuiltinVariable& builtin : builtin_variables) {
    if (GlobalVariable* variable = module.getNamedGlobal(builtin.name)) {
      lower_variable(*variable, builtin);
    }
  }
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call && call->isInlineAsm()) paste_strings(*call);
    }
    if (!function.isDeclaration()) continue;
    const StringRef name = function.getName();
    if (name.starts_with("_Z17__lanewise_atomic")) lower_atomics(function);
    if (name.starts_with("__nv_") && function.doesNotAccessMemory()) mark_pure(function);
    if (analysis::is_texture_function(name)) mark_independent(function);
    if (!function.isIntrinsic()) continue;
    if (function.getIntrinsicID() == Intrinsic::nvvm_texsurf_handle_internal)
      read_references(function);
    if (function.isSpeculatable()) mark_pure(function);
    if (ir::Wmma::of(function)) mark_warp_wide(function);
    call_library_instead(function);
  }
}

}  // namespace lanewise::passes
