#pragma once

// Writes what the analysis knows of one launch into a copy of its kernel's code.

#include "fusion/emit/emission.h"

namespace lanewise::fusion {

// Folds the tests that the facts decide, and marks the index arithmetic that cannot wrap or be
// negative. The facts must hold wherever the copy runs.
void add_knowledge(const analysis::LaunchForms& forms, const CodeCopy& copy,
                   const analysis::Facts& facts);

// Leaves only one iteration of a loop.
void open_loop(llvm::IRBuilder<>& builder, const analysis::LaunchForms& forms, CodeCopy& copy,
               const llvm::Loop& loop, llvm::Value* iteration);

// Shows that a loop such as `for (c = threadIdx.x; c < 1024; c += 256)` runs equally often in every
// thread. Other loops stay as they are.
void count_trips(Emission& emission, const analysis::LaunchForms& forms, CodeCopy& copy,
                 const llvm::Loop& loop);

}  // namespace lanewise::fusion
