#pragma once

#include <llvm/IR/Function.h>

#include "cpu/instrument/tables.h"

namespace lanewise::cpu {

// Reports each iteration with a hash of the variables that steer it. If they and memory are as
// they were an iteration ago, the thread will loop until another changes something.
void watch_loops(llvm::Function& function, Tables& tables);

}  // namespace lanewise::cpu
