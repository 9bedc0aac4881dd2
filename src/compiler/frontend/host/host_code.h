#pragma once

// Compiling a source with its host code parsed, as docs/reference/host-code.md describes.

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include <memory>

#include "frontend/host/error_log.h"

namespace lanewise::frontend {

// Lets host libraries' headers be absent, and passes the source on to `generator` only once it has
// all been parsed and no error in it can affect a kernel. `log` must be the compiler's consumer of
// diagnostics.
std::unique_ptr<clang::ASTConsumer> tolerate_host_errors(
    clang::CompilerInstance& compiler, ErrorLog& log,
    std::unique_ptr<clang::ASTConsumer> generator);

}  // namespace lanewise::frontend
