#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// A fetch whose format is not known is thousands of instructions, and a dozen such take seconds to
// vectorise. Where a kernel has more than a few, they call one scalar copy for each kind of fetch.
// Until `connect_shared_fetches`, the calls go to declarations, which nothing inlines.
void share_fetches(llvm::Module& module);
void connect_shared_fetches(llvm::Module& module);

}  // namespace lanewise::cpu
