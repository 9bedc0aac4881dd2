#pragma once

#include "cpu/instrument/watch_accesses.h"
#include "cpu/lower/retarget.h"

namespace lanewise::cpu {

// Fills in the tables' steering and written pointers, for a kernel whose reports are in place and
// whose accesses are not yet redirected.
void find_steering(llvm::Function& kernel, llvm::ArrayRef<PackedParameter> parameters,
                   const Redirections& accesses, protocol::CheckTables& tables);

}  // namespace lanewise::cpu
