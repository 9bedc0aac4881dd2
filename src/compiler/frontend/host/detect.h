#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include <memory>

namespace lanewise::frontend {

// Skips the bodies of host functions, which is the fast way to compile most sources. It sets
// `is_needed` and ends the parse as soon as that will not do: when host code could instantiate a
// kernel template, when a source with host code has an error, or when a header is missing.
std::unique_ptr<clang::ASTConsumer> skip_host_code(clang::CompilerInstance& compiler,
                                                   bool& is_needed);

}  // namespace lanewise::frontend
