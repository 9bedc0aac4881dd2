#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace lanewise::analysis {

// The size of the shared variables that the source declares, packed as on a GPU.
inline std::uint64_t static_shared_bytes(const llvm::Module& module) {
  std::uint64_t end = 0;
  for (const llvm::GlobalVariable& global : module.globals()) {
    if (global.getAddressSpace() != llvm::NVPTXAS::ADDRESS_SPACE_SHARED || global.isDeclaration()) {
      continue;
    }
    end = llvm::alignTo(end, global.getAlign().valueOrOne()) +
          module.getDataLayout().getTypeAllocSize(global.getValueType());
  }
  return end;
}

}  // namespace lanewise::analysis
