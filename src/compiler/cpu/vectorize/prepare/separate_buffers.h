#pragma once

#include <llvm/IR/Function.h>

#include "protocol/variant.h"

namespace lanewise::cpu {

// A double-buffered loop fills one half of shared memory while it reads the other, which cannot be
// told from lanes that pass values. A barrier between the two orders them just as well as keeping
// warps in step, and leaves the heavy part free to choose its tile.
//
//   for (...) { s[b][t] = next; sync; use(s[b]); b ^= 1; }      gets a barrier before the store
//
// So does a long kernel with no barriers, between loading its neighbours' values and storing its
// own.
//
// Needs marks from mark_lockstep, which it renews, and a kernel in which no thread waits.
void separate_buffers(llvm::Function& thread, const protocol::Specialization& facts);

}  // namespace lanewise::cpu
