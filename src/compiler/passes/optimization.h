#pragma once

// What each optimisation level runs. The front end has already fixed every result.

#include <llvm/Support/CodeGen.h>

#include <string>

#include "lanewise/options.h"

namespace lanewise::passes {

// As much of thread_passes as the level asks for.
std::string thread_passes_at(OptimizationLevel level);

// LLVM's own pipeline.
std::string_view standard_passes_at(OptimizationLevel level);

llvm::CodeGenOptLevel code_generation_at(OptimizationLevel level);

// Below level 2, and for size, what is not asked for never makes code larger for speed.
CodeChoices choices_at(OptimizationLevel level, CodeChoices asked);

}  // namespace lanewise::passes
