#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <llvm/Support/CommandLine.h>
#include <string>

namespace lanewise::cuda {

// For the newest architecture that LLVM knows and the GPU runs, with a PTX version that old
// drivers accept. Parameters of over 4 KB need a more recent one.
llvm::TargetMachine& target_machine(int compute_capability, bool has_large_parameters);

// Throws a CompileError for what the target lacks.
std::string emit_ptx(llvm::Module& module, llvm::TargetMachine& machine);

// Sets, for a while, one of the settings that LLVM offers only on its command line. They are
// process-wide, which is safe because a compiler process serves one request at a time.
class ScopedOption {
 public:
  ScopedOption(llvm::StringRef name, llvm::StringRef value)
      : option_(*llvm::cl::getRegisteredOptions().at(name)) {
    option_.addOccurrence(0, name, value);
  }
  ~ScopedOption() { option_.reset(); }
  ScopedOption(const ScopedOption&) = delete;
  ScopedOption& operator=(const ScopedOption&) = delete;

 private:
  llvm::cl::Option& option_;
};

}  // namespace lanewise::cuda
