#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// Lowers the tests of mbarriers. Needs inlined code. With `finds_waits`, a loop that only repeats
// one test until it passes becomes one call, of a function that does the same.
void lower_mbarrier_tests(llvm::Module& module, bool finds_waits);

// Turns those calls into barriers of the block, if in each of them all its threads wait for the
// same thing: the last to come then finds that it has happened. Otherwise they become loops again,
// for the warp level. Needs normalised code.
void lower_mbarrier_waits(llvm::Function& thread, std::int64_t threads);

}  // namespace lanewise::cpu
