#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <string_view>

namespace lanewise::ir {

// Builds what replaces an instruction, just before it, and returns the last value built; or returns
// null to keep the instruction. One that has no result is dropped by returning itself.
using Rewriter = llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&, llvm::Instruction&)>;

// Offers each instruction to `rewriter`, but not those that it builds.
void rewrite_instructions(llvm::Function& function, Rewriter rewriter);
void rewrite_instructions(llvm::Module& module, Rewriter rewriter);

// Calls one of the runtime's functions in abi/cpu.h.
llvm::CallInst* call_runtime(llvm::IRBuilder<>& builder, const char* name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments = {});

// The intrinsic that an instruction calls, or `not_intrinsic`.
llvm::Intrinsic::ID intrinsic_of(const llvm::Instruction& instruction);

// Throws the CompileError for something that the CPU cannot run.
[[noreturn]] void refuse(const llvm::Instruction& instruction, std::string_view construct);

// Declares one of the math library's functions, which are pure and safe to call with any value.
inline llvm::Function* declare_library_function(llvm::Module& module, llvm::StringRef name,
                                                llvm::FunctionType* type) {
  auto* function = llvm::cast<llvm::Function>(module.getOrInsertFunction(name, type).getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setSpeculatable();
  return function;
}

}  // namespace lanewise::ir
