#pragma once

namespace clang {
class DiagnosticsEngine;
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

// The error that each use of a stand-in gets.
unsigned stand_in_diagnostic(clang::DiagnosticsEngine& diagnostics);

}  // namespace lanewise::frontend
