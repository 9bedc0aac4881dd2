#pragma once

#include <llvm/IR/Function.h>

#include "protocol/variant.h"

namespace lanewise::cpu {

// Only accesses that stand together become one wide access. This moves the loads of a struct's
// fields up to the first, and the stores down to the last, past accesses to other memory.
//
//   p[i].x += v[i].x; p[i].y += v[i].y;      loads p[i] and v[i], and then stores p[i]
//
// Neighbouring values count as fields too where the address `is_scattered` over the lanes. Needs
// marks from mark_lockstep.
void group_fields(llvm::Function& thread, const protocol::Specialization& facts,
                  llvm::function_ref<bool(const llvm::Value* pointer)> is_scattered = {});

}  // namespace lanewise::cpu
