#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <llvm/Support/CodeGen.h>
#include <string>
#include <string_view>
#include "lanewise/options.h"

namespace lanewise::passes {

// Simplifies one thread's code before it is widened, and so leaves out what would hurt across
// threads: jump threading and unswitching copy divergent code, lookup tables become gathers, and
// wider induction variables double the registers. Unrolling comes before SROA, which then frees
// small arrays.
inline constexpr std::string_view thread_passes =
    "early-cse<memssa>,simplifycfg,combine,"
    "loop-mssa(loop-rotate,licm<allowspeculation>),simplifycfg,"
    "loop(loop-deletion,loop-unroll-full),sroa<modify-cfg>,gvn<no-pre;no-load-pre>,"
    "loop-mssa(licm<allowspeculation>),combine,simplifycfg,adce";

// Unrolls loops by the counts in their metadata, and others only fully.
inline constexpr std::string_view unroll_as_asked =
    "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound>";

// Runs LLVM passes, written as for `opt -passes=`, with the costs of `machine` if there is one.
// No function counts as the C library's, so no call is folded with the host's libm or invented.
void run_pipeline(llvm::Module& module, std::string_view passes,
                  llvm::TargetMachine* machine = nullptr);
void run_pipeline(llvm::Function& function, std::string_view passes,
                  llvm::TargetMachine* machine = nullptr);

// What each optimisation level runs. The front end has already fixed every result.

// As much of thread_passes as the level asks for.
std::string thread_passes_at(OptimizationLevel level);

// LLVM's own pipeline.
std::string_view standard_passes_at(OptimizationLevel level);

llvm::CodeGenOptLevel code_generation_at(OptimizationLevel level);

// Below level 2, and for size, what is not asked for never makes code larger for speed.
CodeChoices choices_at(OptimizationLevel level, CodeChoices asked);

}  // namespace lanewise::passes
