#pragma once

#include <clang/AST/ASTConsumer.h>

#include <memory>

namespace lanewise::frontend {

// Adapts declarations before code is generated for them. It skips the bodies of host functions, so
// that a whole CUDA program compiles without the runtime API; keeps static variables that only
// the host uses; and gives constant oversized shifts, which Clang would fold to poison, the GPU's
// result.
std::unique_ptr<clang::ASTConsumer> make_syntax_tree_adapter();

}  // namespace lanewise::frontend
