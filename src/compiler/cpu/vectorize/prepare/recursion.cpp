#include "cpu/vectorize/prepare/recursion.h"

#include "ir/control_edits.h"
#include "ir/operations.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"
#include "widen/normalize.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

constexpr std::array thread_registers{Intrinsic::nvvm_read_ptx_sreg_tid_x,
                                      Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                      Intrinsic::nvvm_read_ptx_sreg_tid_z};

SmallVector<CallInst*> own_calls(Function& function) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call && widen::calls_own_function(*call)) calls.push_back(call);
  }
  return calls;
}

// A struct that is passed by value becomes a pointer, from which the callee takes its own copy.
Function* copy_function(Function& original, ArrayRef<unsigned> axes) {
  IRBuilder<> builder(original.getContext());
  SmallVector<Type*> types(original.getFunctionType()->params());
  types.append(axes.size(), builder.getInt32Ty());
  types.push_back(builder.getInt1Ty());
  Function* copy =
      Function::Create(FunctionType::get(original.getReturnType(), types, false),
                       GlobalValue::InternalLinkage, original.getName(), original.getParent());
  ValueToValueMapTy map;
  for (auto [from, to] : zip_first(original.args(), copy->args())) map[&from] = &to;
  SmallVector<ReturnInst*> returns;
  CloneFunctionInto(copy, &original, map, CloneFunctionChangeType::GlobalChanges, returns);
  copy->setAttributes(AttributeList().addFnAttributes(
      copy->getContext(), AttrBuilder(copy->getContext(), original.getAttributes().getFnAttrs())));
  copy->setMemoryEffects(MemoryEffects::unknown());

  for (Instruction& instruction : make_early_inc_range(instructions(*copy))) {
    if (const auto axis = widen::thread_axis(instruction))
      ir::replace(instruction,
                  copy->getArg(original.arg_size() + (find(axes, *axis) - axes.begin())));
  }
  builder.SetInsertPointPastAllocas(copy);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateNot(&copy->args().end()[-1]),
                                                   builder.GetInsertPoint(), /*Unreachable=*/true));
  BasicBlock* inactive = builder.GetInsertBlock();
  BasicBlock* body = inactive->getSinglePredecessor()->getTerminator()->getSuccessor(1);
  inactive->back().eraseFromParent();
  Type* type = copy->getReturnType();
  ReturnInst::Create(copy->getContext(), type->isVoidTy() ? nullptr : PoisonValue::get(type),
                     inactive);

  builder.SetInsertPoint(&body->front());
  for (auto [from, to] : zip_first(original.args(), copy->args())) {
    if (!from.hasByValAttr()) continue;
    AllocaInst* own = ir::emit_variable(builder, from.getParamByValType());
    own->setAlignment(std::max(own->getAlign(), from.getParamAlign().valueOrOne()));
    to.replaceAllUsesWith(own);
    builder.CreateMemCpy(own, own->getAlign(), &to, from.getParamAlign(),
                         *own->getAllocationSize(copy->getDataLayout()));
  }
  passes::run_pipeline(*copy, "sroa<modify-cfg>");
  return copy;
}

}  // namespace

SmallVector<Function*> copy_callees(Function& thread) {
  SetVector<Function*> reached;
  SmallSetVector<unsigned, 3> axes;
  reached.insert(&thread);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (CallInst* call : own_calls(*reached[next])) reached.insert(call->getCalledFunction());
    for (const Instruction& instruction : instructions(*reached[next])) {
      if (const auto axis = widen::thread_axis(instruction); axis && next != 0) axes.insert(*axis);
    }
  }
  MapVector<Function*, Function*> copies;
  for (Function* original : drop_begin(reached))
    copies[original] = copy_function(*original, axes.getArrayRef());

  const auto call_copies = [&](Function& caller) {
    for (CallInst* call : own_calls(caller)) {
      IRBuilder<> builder(call);
      SmallVector<Value*> arguments(call->args());
      for (const auto [index, axis] : enumerate(axes)) {
        arguments.push_back(&caller == &thread
                                ? cast<Value>(builder.CreateIntrinsic(thread_registers[axis], {}))
                                : caller.getArg(caller.arg_size() - 1 - axes.size() + index));
      }
      arguments.push_back(builder.getTrue());
      ir::replace(*call, builder.CreateCall(copies[call->getCalledFunction()], arguments));
    }
  };
  call_copies(thread);
  const SmallVector<Function*> callees(make_second_range(copies));
  for (Function* callee : callees) {
    call_copies(*callee);
    widen::normalize(*callee);
  }
  return callees;
}

}  // namespace lanewise::cpu
