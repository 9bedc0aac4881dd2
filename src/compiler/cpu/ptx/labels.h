#pragma once

#include <llvm/IR/Instructions.h>

#include <vector>

namespace lanewise::cpu::ptx {

// The labels and branches of one function's inline PTX, in the order of its text. A branch may lead
// into another asm statement:
//
//   asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0; @p bra DONE;" :: "r"(x));
//   asm volatile("ld.u32 %0, [%1];" : "+r"(y) : "l"(address));
//   asm volatile("DONE: }");
//
// Clang did not know of that way, so what is used after the label may have been computed on the way
// that the branch skips. The branch computes it too. A skipped statement leaves its operands as
// they were, and a skipped value that cannot be computed again is refused.
class Labels {
 public:
  // An asm statement's operands: what fills their registers, and what reads them at its end.
  struct Operands {
    llvm::SmallVector<llvm::StoreInst*> inputs;
    llvm::SmallVector<llvm::LoadInst*> outputs;
  };

  void start_statement() { statements_.emplace_back(); }
  Operands& operands() { return statements_.back(); }
  void open_scope() { scopes_.push_back(++scope_count_); }
  void close_scope() { scopes_.pop_back(); }

  void add_label(llvm::StringRef name, llvm::BasicBlock* block);
  // `edge` is a block that only the branch leads to. It ends in `unreachable`, with the branch's
  // line.
  void add_branch(llvm::StringRef name, llvm::BasicBlock* edge);

  // Leads each branch to its label, or throws a CompileError. Leaves variables that must be
  // promoted.
  void connect(llvm::Function& function) const;

 private:
  struct Place {
    std::string name;
    llvm::BasicBlock* block;
    std::size_t statement;
    llvm::SmallVector<unsigned> scopes;  // from the outermost
  };
  class Jump;

  const Place& label_of(const Place& branch) const;

  std::vector<Operands> statements_;
  std::vector<Place> labels_, branches_;
  llvm::SmallVector<unsigned> scopes_;
  unsigned scope_count_ = 0;
};

}  // namespace lanewise::cpu::ptx
