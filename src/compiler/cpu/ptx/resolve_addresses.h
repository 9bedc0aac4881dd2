#pragma once

namespace lanewise::cpu::ptx {

// PTX holds addresses in integers, and those of shared memory in as few as 32 bits. This finds the
// pointer that each came from if it can, and otherwise restores a shared address's upper half.
void resolve_addresses(llvm::Function& function);

}  // namespace lanewise::cpu::ptx
