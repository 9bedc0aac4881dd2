#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cuda {

// NVPTX takes the constant out of an index such as `(short)(i + 100)` if the address is `inbounds`,
// wrongly assuming that the sum then cannot wrap. This drops that flag from such addresses.
void keep_wrapping_indices(llvm::Function& function);

}  // namespace lanewise::cuda
