#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// A local that is passed by reference to a recursive function stays in memory, where each lane's
// copy must be gathered. If nothing else can reach it during the call, the callee works on a copy
// of its own and writes that back, and the caller passes a copy too. Both then keep it in
// registers.
//
//   bool hit(const Ray& r, Hit& h)      Ray own_r = r;  Hit own_h = h;  ...  h = own_h;
//
// `functions` are the thread's and all that it calls. Needs the sizes that Clang gives references.
void promote_references(llvm::ArrayRef<llvm::Function*> functions);

}  // namespace lanewise::cpu
