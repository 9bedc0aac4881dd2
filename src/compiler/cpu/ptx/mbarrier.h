#pragma once

#include <llvm/IR/IRBuilder.h>

// What is left of mbarriers after inline PTX is lowered. Arrivals are marked atomic additions, and
// tests are calls, until lower_mbarrier_tests.

namespace lanewise::cpu::ptx {

inline constexpr const char* arrival_mark = "lanewise.mbarrier.arrival";
inline constexpr const char* init_mark = "lanewise.mbarrier.init";

// Both take the barrier, a token or a parity, and whether it is a parity.
inline constexpr const char* test_function = "lanewise.mbarrier.test";
inline constexpr const char* wait_function = "lanewise.mbarrier.wait";

// Emits what a call of the test function stands for.
llvm::Value* emit_mbarrier_test(llvm::IRBuilderBase& builder, llvm::Value* barrier,
                                llvm::Value* awaited, llvm::Value* is_parity,
                                llvm::AtomicOrdering ordering = llvm::AtomicOrdering::Acquire);

}  // namespace lanewise::cpu::ptx
