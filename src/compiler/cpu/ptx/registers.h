#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

#include "lanewise/dim3.h"
#include "ptx/parse.h"

namespace lanewise::cpu::ptx {

using namespace lanewise::ptx;

// The registers that one function's inline PTX can name. Scopes and the carry flag outlive an asm
// statement, as they do in the text that the GPU's assembler reads. Each register is an integer
// variable that must be promoted afterwards.
class Registers {
 public:
  Registers(llvm::IRBuilderBase& builder, const Dim3& block) : builder_(builder), block_(block) {}

  void open_scope() { scopes_.emplace_back(); }
  void close_scope();
  void declare(const llvm::Twine& name, unsigned bits);
  // Operand `index` of the asm statement at hand.
  void declare_operand(unsigned index, unsigned bits);

  // Also reads special registers, such as %laneid.
  llvm::Value* read(llvm::StringRef name);
  // Widens or cuts an integer to the register's size. Gives null for the sink, "_".
  llvm::StoreInst* write(llvm::StringRef name, llvm::Value* value, bool is_signed = false);

  static constexpr llvm::StringRef carry = "carry flag";

 private:
  llvm::AllocaInst* create(unsigned bits);
  llvm::AllocaInst* find(llvm::StringRef name);
  llvm::Value* read_special(llvm::StringRef name);

  llvm::IRBuilderBase& builder_;
  Dim3 block_;
  std::vector<llvm::StringMap<llvm::AllocaInst*>> scopes_{1};
};

// Calls the NVVM intrinsic whose name is "llvm.nvvm." and then `name`.
llvm::Value* call_nvvm(llvm::IRBuilderBase& builder, const llvm::Twine& name,
                       llvm::ArrayRef<llvm::Value*> arguments = {});

}  // namespace lanewise::cpu::ptx
