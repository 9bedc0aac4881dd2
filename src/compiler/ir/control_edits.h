#pragma once

#include <llvm/ADT/Sequence.h>
#include <llvm/IR/IRBuilder.h>

// Small edits to IR that several passes make while widening a kernel.

namespace lanewise::ir {

void replace(llvm::Instruction& instruction, llvm::Value* value);

// Inlines the only call of a function, and erases the function.
void inline_and_erase(llvm::CallInst& call);

// Makes threads skip from `position` to the function's one return if the condition fails.
void return_unless(llvm::Value* condition, llvm::Instruction* position);

// Emits a loop that runs `body` on a state, at least once, and leaves the builder after it.
// `advance` gives the next state and whether to go on.
void emit_do_while(
    llvm::IRBuilderBase& builder, llvm::Value* first,
    llvm::function_ref<std::pair<llvm::Value*, llvm::Value*>(llvm::IRBuilderBase&, llvm::Value*)>
        advance,
    llvm::function_ref<void(llvm::Value*)> body);

// Emits `for (i = begin; i < end; i += step) body(i)`, which must run at least once, and leaves the
// builder after it.
void emit_loop(llvm::IRBuilderBase& builder, llvm::Value* begin, llvm::Value* end,
               std::uint64_t step, llvm::function_ref<void(llvm::Value*)> body);

// Emits a loop over the numbers of the bits that are set, of which there must be one, in rising
// order.
void emit_bit_loop(llvm::IRBuilderBase& builder, llvm::Value* bits,
                   llvm::function_ref<void(llvm::Value*)> body);

// Emits `if (condition) then(); else otherwise();` and leaves the builder after it. Returns the
// merged value, if the branches return one.
llvm::Value* emit_if(llvm::IRBuilderBase& builder, llvm::Value* condition,
                     llvm::function_ref<llvm::Value*()> then,
                     llvm::function_ref<llvm::Value*()> otherwise = {},
                     llvm::MDNode* weights = nullptr);

// A stack slot in the entry block of the builder's function.
llvm::AllocaInst* emit_variable(llvm::IRBuilderBase& builder, llvm::Type* type);

// Gives a function its own copy of a struct that it takes by value, and has it use that.
void copy_to_local(llvm::Argument& parameter);

void remove_unused_values(llvm::Function& function);

// Turns the stack slots that are only loaded and stored into SSA values.
void promote_variables(llvm::Function& function);

// Gives every loop a preheader, one latch and exits of its own, and closes it with phis.
void close_loops(llvm::Function& function);

}  // namespace lanewise::ir
