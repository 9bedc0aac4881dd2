#pragma once

// A GPU runs a warp's lanes in step, and real code counts on it: one lane stores what another
// loads, with no barrier between. This marks such accesses, so that every engine makes each of them
// for the whole warp before the next.
//
//   if (t < gap) s[t] += s[t + gap];      marked: lane 1 stores what lane 0 may have to load first
//   y[i] += x[i];                         not marked: no two lanes have one address
//
// Shared memory is marked unless the lanes are proved to keep apart, and so is global memory that
// is used warp by warp. Elsewhere a conflict would be a race on a GPU, and two things
// are taken on trust. Pointers that come from different places are to different arrays, unless the
// launch's buffers are known to overlap. And a thread that walks along a row of its own, as in
// `a[i * n + j]`, stays in that row.

#include <llvm/IR/Function.h>

#include "protocol/variant.h"

namespace lanewise::widen {

// Needs normalised code. Returns whether it has marked any.
bool mark_lockstep(llvm::Function& function, const protocol::Specialization& facts);

bool is_in_step(const llvm::Instruction& access);

// False where the mark rests only on indices into global memory that cannot be compared, in a
// block of several warps. That is how a search of a graph looks, whose threads race anyway. It is
// the only mark where another pointer may alias, as such accesses keep their order unasked.
bool is_strictly_in_step(const llvm::Instruction& access);
// Either of the two.
bool needs_whole_warp(const llvm::Instruction& access);
// Whether it and a store at a constant distance reach one address from different lanes.
bool overwrites_other_lanes(const llvm::Instruction& store);

// For both devices, before any optimisation. Once a loop's bounds are constants, as a block's size
// or a graph's arguments make them, LLVM would move and merge such accesses as if one thread ran
// alone. This makes volatile those in shared memory where a load evidently sees another lane's
// store.
void protect_lockstep(llvm::Function& kernel, const protocol::Specialization& facts);

}  // namespace lanewise::widen
