#include "nvcc/breakpoint_anchors.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "passes/debug_info.h"
#include "passes/prepare_for_stepping.h"
#include "protocol/embedded.h"

namespace lanewise::nvcc {
namespace {

using namespace llvm;

Function* make_anchor(Module& host, const Function& original) {
  IRBuilder<> builder(host.getContext());
  auto* type = FunctionType::get(builder.getVoidTy(), false);
  Function* anchor = Function::Create(type, GlobalValue::InternalLinkage, "lanewise_anchor", host);
  anchor->addFnAttr(Attribute::NoInline);
  anchor->addFnAttr(Attribute::OptimizeNone);
  anchor->setSubprogram(original.getSubprogram());
  builder.SetInsertPoint(BasicBlock::Create(host.getContext(), "", anchor));
  Value* storage = builder.CreateAlloca(builder.getInt8Ty());
  DIBuilder debug(host);
  SmallPtrSet<const DILocation*, 32> placed;
  for (const Instruction& instruction : instructions(original)) {
    for (const DbgVariableRecord& variable : filterDbgVars(instruction.getDbgRecordRange()))
      debug.insertDeclare(storage, variable.getVariable(), debug.createExpression(),
                          variable.getDebugLoc(), builder.GetInsertBlock());
    if (!instruction.getDebugLoc() || !placed.insert(instruction.getDebugLoc()).second) continue;
    builder.SetCurrentDebugLocation(instruction.getDebugLoc());
    builder.CreateCall(InlineAsm::get(type, "nop", "", /*hasSideEffects=*/true));
  }
  builder.CreateRetVoid();
  return anchor;
}

}  // namespace

void add_breakpoint_anchors(Module& host, const std::string& embedded_code, StringRef directory) {
  if (embedded_code.empty()) return;
  const auto code = protocol::EmbeddedCode::decode(embedded_code.data());
  const auto& image = code.image_for(protocol::cpu_capability);
  if (image.is_error) return;
  const auto device =
      cantFail(parseBitcodeFile(MemoryBufferRef(image.bytes, "device"), host.getContext()));
  passes::anchor_files(*device, directory);
  passes::prepare_for_stepping(*device);
  SmallVector<GlobalValue*> anchors;
  for (const Function& function : *device) {
    if (passes::is_described(function)) anchors.push_back(make_anchor(host, function));
  }
  appendToCompilerUsed(host, anchors);
  for (DICompileUnit* unit : device->debug_compile_units())
    host.getOrInsertNamedMetadata("llvm.dbg.cu")->addOperand(unit);
}

}  // namespace lanewise::nvcc
