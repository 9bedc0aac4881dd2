#pragma once

// The values that a group's code takes from outside: addresses, arguments and sizes. The code holds
// only a placeholder for each, so that groups which differ in nothing else get equal code.

#include "fusion/model/node.h"

namespace lanewise::fusion {

// A pointer operand lies a multiple of this many bytes into its allocation.
constexpr std::int64_t base_alignment = 16;

struct Operand {
  llvm::Type* type = nullptr;
  llvm::MaybeAlign by_value;  // if set, the code gets a pointer to the bytes
  protocol::PackedArguments value;

  bool operator==(const Operand&) const = default;
};

class Operands {
 public:
  // The placeholders go into the function's entry block, which must hold no other code.
  explicit Operands(llvm::Function& function) : entry_(function.getEntryBlock()) {}

  llvm::Value* integer(llvm::Type* type, std::int64_t value);
  // All addresses in one allocation come from one operand, so two such operands never overlap.
  llvm::Value* pointer(const protocol::Address& address);
  llvm::Value* input(const Node& node, unsigned index);

  std::vector<Operand> take() { return std::move(operands_); }

 private:
  struct Base {
    llvm::Value* pointer;
    std::int64_t offset;
  };

  llvm::Value* add(Operand operand);

  llvm::BasicBlock& entry_;
  std::vector<Operand> operands_;
  std::map<std::uint32_t, Base> bases_;
  std::map<protocol::Address, llvm::Value*> pointers_;
  std::map<std::pair<const Node*, unsigned>, llvm::Value*> inputs_;
};

// A function's placeholders, in the order of its operands.
std::vector<const llvm::Instruction*> placeholders(const llvm::Function& function);

}  // namespace lanewise::fusion
