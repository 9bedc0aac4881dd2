#pragma once

// A GPU runs a warp's lanes in step, and real code counts on it: one lane stores what another
// loads, with no barrier between. This marks such accesses, so that every engine makes each of them
// for the whole warp before the next.
//
//   if (t < gap) s[t] += s[t + gap];      marked: lane 1 stores what lane 0 may have to load first
//   y[i] += x[i];                         not marked: no two lanes have one address
//
// Shared memory is marked unless the lanes are proved to keep apart. For global memory, two things
// are taken on trust. Pointers that come from different places are to different arrays, unless the
// launch's buffers are known to overlap. And a thread that walks along a row of its own, as in
// `a[i * n + j]`, stays in that row.

#include <llvm/IR/Function.h>

#include "protocol/variant.h"

namespace lanewise::widen {

// Needs normalised code. Returns whether it has marked any.
bool mark_lockstep(llvm::Function& function, const protocol::Specialization& facts);

bool is_in_step(const llvm::Instruction& access);

}  // namespace lanewise::widen
