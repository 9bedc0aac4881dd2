#include "cpu/x86/emit_code.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>

#include "lanewise/error.h"

namespace lanewise::cpu {

std::string emit_code(llvm::Module& module, llvm::TargetMachine& machine,
                      llvm::CodeGenFileType type) {
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  passes.add(new llvm::TargetLibraryInfoWrapperPass(library));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw InternalError("LLVM cannot generate code for this processor");
  }
  passes.run(module);
  return std::string(bytes);
}

}  // namespace lanewise::cpu
