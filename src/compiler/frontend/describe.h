#pragma once

#include <string>

#include "lanewise/signature.h"

namespace clang {
class FunctionDecl;
class NamedDecl;
class VarDecl;
}  // namespace clang

namespace lanewise::frontend {

// The name as a user would write it, with namespaces and template arguments.
std::string describe_name(const clang::NamedDecl& declaration);

Type describe_type(const clang::VarDecl& variable);

Signature describe_kernel(const clang::FunctionDecl& kernel);

}  // namespace lanewise::frontend
