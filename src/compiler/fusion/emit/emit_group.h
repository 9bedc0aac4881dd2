#pragma once

#include <llvm/Transforms/Utils/FunctionComparator.h>

#include "fusion/emit/emission.h"
#include "fusion/model/cost.h"

namespace lanewise::fusion {

// A group as code. Its first three operands are the extents of its grid.
struct Body {
  const llvm::Function* code = nullptr;  // the same for groups that differ only in their operands
  std::vector<Operand> operands;
  Dim3 grid, block;
  std::int64_t pitch = 0;  // of a map that is dealt out in rows
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t dynamic_shared_bytes = 0;
  bool is_long = false;
  std::vector<std::string> names;  // of the kernels in it, in order
};

// Builds and owns the code of groups.
class GroupEmitter {
 public:
  GroupEmitter(llvm::LLVMContext& context, const Machine& machine);

  Body emit(const Group& group);

 private:
  struct CodeOrder {
    llvm::GlobalNumberState* numbers;
    bool operator()(const llvm::Function* a, const llvm::Function* b) const {
      return llvm::FunctionComparator(a, b, numbers).compare() < 0;
    }
  };
  // What FunctionComparator does not see: the block, and each operand's type and size.
  using Interface =
      std::pair<std::array<std::int64_t, 3>, std::vector<std::pair<llvm::Type*, std::size_t>>>;

  const llvm::Function* keep_once(llvm::Function& function, const Body& body);

  const Machine& machine_;
  std::unique_ptr<llvm::Module> module_;
  Importer importer_;
  llvm::GlobalNumberState numbers_;
  std::map<Interface, std::set<const llvm::Function*, CodeOrder>> distinct_;
};

}  // namespace lanewise::fusion
