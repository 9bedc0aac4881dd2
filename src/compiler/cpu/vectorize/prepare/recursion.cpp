#include "cpu/vectorize/prepare/recursion.h"

#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/prepare/private_memory.h"
#include "cpu/vectorize/prepare/promote_references.h"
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
  copy->setMemoryEffects(MemoryEffects::unknown());
  for (Instruction& instruction : make_early_inc_range(instructions(*copy))) {
    if (const auto axis = widen::thread_axis(instruction))
      ir::replace(instruction,
                  copy->getArg(original.arg_size() + (find(axes, *axis) - axes.begin())));
  }
  // A struct that is passed by value becomes a pointer, from which the callee takes its own copy.
  for (Argument& parameter : copy->args()) {
    if (!parameter.hasByValAttr()) continue;
    const std::uint64_t bytes =
        copy->getDataLayout().getTypeAllocSize(parameter.getParamByValType());
    ir::copy_to_local(parameter);
    parameter.removeAttr(Attribute::ByVal);
    copy->addDereferenceableParamAttr(parameter.getArgNo(), bytes);
  }
  return copy;
}

void return_if_inactive(Function& callee) {
  // No promise about a parameter or the result holds in an inactive lane.
  LLVMContext& context = callee.getContext();
  callee.setAttributes(AttributeList().addFnAttributes(
      context, AttrBuilder(context, callee.getAttributes().getFnAttrs())));
  BasicBlock& entry = callee.front();
  for (Instruction& local : make_early_inc_range(entry)) {
    if (isa<AllocaInst>(local) && cast<AllocaInst>(local).isStaticAlloca())
      local.moveBefore(entry.begin());
  }
  BasicBlock* body = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
  BasicBlock* inactive = BasicBlock::Create(context, "", &callee);
  Type* type = callee.getReturnType();
  ReturnInst::Create(context, type->isVoidTy() ? nullptr : PoisonValue::get(type), inactive);
  ReplaceInstWithInst(entry.getTerminator(),
                      BranchInst::Create(body, inactive, callee.getArg(callee.arg_size() - 1)));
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
  if (reached.size() == 1) return {};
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
  SmallVector<Function*> functions{&thread};
  append_range(functions, make_second_range(copies));
  for (Function* function : functions) call_copies(*function);
  promote_references(functions);
  for (Function* callee : drop_begin(functions)) {
    passes::run_pipeline(*callee, "sroa<modify-cfg>");
    return_if_inactive(*callee);
  }
  for (Function* function : functions) widen::normalize(*function);
  return to_vector(drop_begin(functions));
}

Function* place_callee(Function& callee, unsigned width, const std::vector<bool>& is_uniform) {
  ValueToValueMapTy map;
  Function* copy = CloneFunction(&callee, map);
  const Attribute varying = Attribute::get(copy->getContext(), widen::varying_attribute);
  for (Argument& parameter : copy->args()) {
    if (!is_uniform[parameter.getArgNo()]) parameter.addAttr(varying);
  }
  if (!copy->getReturnType()->isVoidTy()) copy->addRetAttr(varying);
  Value* zero = ConstantInt::get(Type::getInt32Ty(copy->getContext()), 0);
  place_private_memory(*copy, width, PrivateMemory::on_stack);
  place_threads(*copy, {zero, zero, zero}, width, {{width, 1}}, 0);
  ir::close_loops(*copy);
  return copy;
}

std::vector<bool> uniform_arguments(const CallInst& call, const analysis::Shapes& shapes) {
  std::vector<bool> is_uniform;
  for (const Value* argument : call.args())
    is_uniform.push_back(shapes.of(argument).x.is_uniform());
  is_uniform.back() = false;
  return is_uniform;
}

}  // namespace lanewise::cpu
