#pragma once

// Helps Clang past errors in host code, so that the launches around them still instantiate their
// kernels. Nothing here touches a function that could run on the device.

namespace clang {
class DiagnosticsEngine;
class FunctionDecl;
class FunctionTemplateDecl;
class NamedDecl;
class Sema;
}  // namespace clang

namespace lanewise::frontend {

class Tokens;

// From now on, an undeclared name in host code means a stand-in if it is spelled like a host
// library's or is part of a launch. Each use is still an error, but what is around it survives.
// An undeclared `texture<>` or `surface<>` is a fatal error that names its replacement.
void provide_stand_ins(clang::Sema& sema, const Tokens& tokens);

bool is_stand_in(const clang::NamedDecl& declaration);
unsigned stand_in_diagnostic(clang::DiagnosticsEngine& diagnostics);

// Makes a host function instantiate each template that it names in full, such as `scale<float>`,
// even if the call around the name is broken. If the function is a template, its body is rewritten
// so that a statement that fails in an instance takes no other with it.
void protect_launches(clang::Sema& sema, clang::FunctionDecl& function);

// Whether `count` explicit arguments leave nothing to deduce.
bool gives_every_argument(const clang::FunctionTemplateDecl& function, unsigned count);

}  // namespace lanewise::frontend
