#pragma once

#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <memory>

#include "protocol/variant.h"

namespace lanewise::passes {

// How a back end reaches the program's __constant__ variables.
enum class ConstantMemory { module_globals, parameters };

struct PreparedKernel {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* kernel = nullptr;
  protocol::VariableParameters variables;
  protocol::Specialization specialization;  // the variant's, less what the kernel's code refutes
};

// The start of both back ends: a module with one kernel and only what it reaches, specialised, with
// everything inlined that is not recursive, its locals in registers, and the program's variables
// as trailing parameters. A __noinline__ function stays a call if `honor_noinline` is set.
PreparedKernel prepare_kernel(llvm::LLVMContext& context, const protocol::Variant& variant,
                              ConstantMemory constant_memory, bool honor_noinline);

// What its dumps are called.
inline std::string dump_name(const protocol::Variant& variant) {
  const Dim3& block = variant.specialization.block;
  return fmt::format("{:.150}.{}x{}x{}", variant.symbol, block.x, block.y, block.z);
}

// Inlining would turn a callee's __restrict__ into a claim that its barriers touch no memory.
void drop_restrict_in_callees(llvm::Function& kernel);

}  // namespace lanewise::passes
