#pragma once

namespace clang {
class FunctionDecl;
class FunctionTemplateDecl;
class Sema;
}  // namespace clang

namespace lanewise::frontend {

// Makes a host function's calls instantiate their templates despite errors that cannot change
// which instance is meant. If the function is itself a template, its body is rewritten so that a
// statement that fails in an instance takes no other with it. A function that could run on the
// device is left alone.
void protect_launches(clang::Sema& sema, clang::FunctionDecl& function);

// Whether `count` explicit arguments leave nothing to deduce.
bool gives_every_argument(const clang::FunctionTemplateDecl& function, unsigned count);

}  // namespace lanewise::frontend
