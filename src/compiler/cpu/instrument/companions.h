#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>

namespace lanewise::cpu {

// A second value beside some of a function's values, which follows them through phis and selects.
class Companions {
 public:
  // Builds the companion of any other value. That of an instruction is built just after it.
  using Rule = std::function<llvm::Value*(llvm::IRBuilder<>&, llvm::Value&)>;

  Companions(llvm::Type* type, Rule rule) : type_(type), rule_(std::move(rule)) {}

  // For the instructions that `has_companion` accepts. All blocks must be reachable.
  void build(llvm::Function& function, llvm::function_ref<bool(llvm::Instruction&)> has_companion);
  // For a value that has none yet, the rule builds it at the function's start.
  llvm::Value* of(llvm::Value* value);

 private:
  llvm::Type* type_;
  Rule rule_;
  llvm::Instruction* start_ = nullptr;
  llvm::DenseMap<llvm::Value*, llvm::Value*> companions_;
};

}  // namespace lanewise::cpu
