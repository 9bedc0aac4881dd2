#pragma once

#include <llvm/IR/Instructions.h>

#include "widen/address_sums.h"

namespace lanewise::cpu {

// A load or store of one field of a struct.
struct FieldAccess {
  llvm::Instruction* instruction;
  int field;
};

// The accesses of one block that lie within `fields` neighbouring values in each thread, as a
// struct's do, and can be made as one. In program order, starting with `access`, from whose field
// the others count.
llvm::SmallVector<FieldAccess> neighbouring_fields(llvm::Instruction& access, unsigned fields,
                                                   widen::AddressSums& sums);

}  // namespace lanewise::cpu
