#pragma once

#include <llvm/Support/CommandLine.h>

namespace lanewise::cuda {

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
