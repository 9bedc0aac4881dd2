#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace lanewise::fusion {

// Gives a module its own copy of each function declaration and variable that copied code uses.
class Importer final : public llvm::ValueMaterializer {
 public:
  explicit Importer(llvm::Module& module) : module_(module) {}

  llvm::Value* materialize(llvm::Value* value) override;

 private:
  llvm::Module& module_;
  llvm::DenseMap<const llvm::GlobalVariable*, llvm::GlobalVariable*> variables_;
};

// A function's body, copied to where a builder is. The builder is left after it. Unlike inlining,
// this keeps every instruction, so that what is known of the original applies to the copy.
class CodeCopy {
 public:
  CodeCopy(llvm::IRBuilderBase& builder, Importer& importer, const llvm::Function& source,
           llvm::ArrayRef<llvm::Value*> arguments);

  // The copy of an instruction or a block, even if its uses have been replaced.
  template <class T>
  T& twin(const T& original) const {
    return *llvm::cast<T>(twins_.at(&original));
  }
  // What now stands for a value.
  llvm::Value* operator[](const llvm::Value* original);
  // Where the copy goes instead of returning.
  llvm::BasicBlock& exit() const { return *exit_; }

 private:
  Importer& importer_;
  llvm::ValueToValueMapTy map_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> twins_;
  llvm::BasicBlock* exit_;
};

}  // namespace lanewise::fusion
