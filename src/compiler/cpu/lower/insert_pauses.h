#pragma once

#include <llvm/IR/Module.h>
#include "analysis/waits.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// For the fiber engine: makes a thread pause before each volatile access and atomic, at
// __activemask, and at the end of each iteration of a loop around them. The scheduler runs a warp's
// earliest pause first, so lanes meet again after a branch or a loop as they do on a GPU.
//
//   if (t < 16) s[t] += s[t + 8];      with s volatile, all 16 lanes load before any stores
void insert_pauses(llvm::Module& module, protocol::DispatchFacts& facts);

// Makes that pause before the plain accesses too through which lanes may pass values.
void keep_warps_in_step(llvm::Module& module, const protocol::Specialization& facts);

// Records what a loop's wait means for the way that blocks are handed out.
void note_wait(const analysis::Wait& wait, protocol::DispatchFacts& facts);

}  // namespace lanewise::cpu
