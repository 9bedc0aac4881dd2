#pragma once

// Small pieces of IR that several parts of fusion build. A builder is always before an instruction.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <array>

#include "analysis/kernel_summary.h"
#include "ir/control_edits.h"

namespace lanewise::fusion {

// In the order of analysis::Register.
inline constexpr std::array<llvm::Intrinsic::ID, analysis::register_count> special_registers = [] {
  using namespace llvm::Intrinsic;
  return std::array<ID, analysis::register_count>{
      nvvm_read_ptx_sreg_tid_x,    nvvm_read_ptx_sreg_tid_y,    nvvm_read_ptx_sreg_tid_z,
      nvvm_read_ptx_sreg_ctaid_x,  nvvm_read_ptx_sreg_ctaid_y,  nvvm_read_ptx_sreg_ctaid_z,
      nvvm_read_ptx_sreg_ntid_x,   nvvm_read_ptx_sreg_ntid_y,   nvvm_read_ptx_sreg_ntid_z,
      nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z};
}();

constexpr llvm::Intrinsic::ID register_reader(analysis::Register which, unsigned axis) {
  return special_registers[3 * static_cast<unsigned>(which) + axis];
}

llvm::CallInst* read_register(llvm::IRBuilderBase& builder, analysis::Register which,
                              unsigned axis);

std::unique_ptr<llvm::Module> new_module(llvm::LLVMContext& context);

// A new function that only returns. The builder goes before its return.
llvm::Function& start_function(llvm::IRBuilderBase& builder, llvm::Module& module,
                               llvm::ArrayRef<llvm::Type*> parameters);

// A function with these parameters and the body and attributes of `old`, whose own parameters the
// caller must replace before erasing it.
llvm::Function& move_body(llvm::Function& old, llvm::ArrayRef<llvm::Type*> parameters);

// Emits `if (condition) then();` and leaves the builder after it. A null condition is true.
void emit_when(llvm::IRBuilderBase& builder, llvm::Value* condition,
               llvm::function_ref<void()> then);

}  // namespace lanewise::fusion
