#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "analysis/kernel_summary.h"
#include "protocol/fusion.h"

namespace lanewise::fusion {

// Where one of a kernel's inputs comes from.
struct Input {
  std::uint32_t place = 0;  // in the packed arguments
  std::uint32_t size = 0;
  llvm::MaybeAlign by_value;  // if set, the input points to these bytes instead of holding them
  std::string variable;       // if set, the input is the address of the variable with this symbol
};

// A kernel as a plain function of its inputs and its special registers, ready to be analysed for
// any launch and to be copied into other kernels. Struct parameters, and the variables
// whose values are among the arguments, are taken apart where possible.
// It makes no claim about aliasing, since such claims end at the kernel's borders.
struct KernelCode {
  // With `arguments` it holds only for launches in which the same pointers are null, and the same
  // are buffers.
  KernelCode(std::unique_ptr<llvm::Module> module, const std::string& symbol,
             const std::map<std::string, std::uint32_t>& constants = {},
             const protocol::PackedArguments* arguments = nullptr);

  std::unique_ptr<llvm::Module> module;
  std::string name;  // without namespaces or template arguments
  std::vector<Input> inputs;
  std::unique_ptr<analysis::KernelSummary> summary;
  bool uses_constant_memory = false;
  unsigned instruction_count = 0;
  unsigned searches = 0;  // loops that hold others and have no counter, as in backtracking

  const llvm::Function& function() const { return summary->function; }
};

// Whether the word at that place is zero in every run.
bool is_null(const protocol::PackedArguments& arguments, std::uint32_t place);

}  // namespace lanewise::fusion
